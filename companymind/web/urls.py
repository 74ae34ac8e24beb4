from django.contrib.auth.views import LogoutView
from django.templatetags.static import static
from django.urls import path
from django.views.generic import RedirectView

from companymind.web import accounts, approvals, chat, documents, graph, preferences

urlpatterns = [
    path("sign-in", accounts.SignInView.as_view(), name="sign-in"),
    path("sign-in/firebase", accounts.FirebaseSignInView.as_view(), name="sign-in-firebase"),
    path("sign-up", accounts.sign_up, name="sign-up"),
    path("sign-out", LogoutView.as_view(), name="sign-out"),
    path("reset", accounts.ResetView.as_view(), name="password-reset"),
    path("reset/<uidb64>/<token>", accounts.ChoosePasswordView.as_view(), name="password-reset-confirm"),
    path("invitations/<token>", accounts.invitation, name="invitation"),
    path("switch", accounts.switch, name="switch"),
    # Chat
    path("", chat.chat, name="home"),
    path("chat/ask", chat.ask, name="ask"),
    path("chat/answer", chat.answer, name="answer"),
    path("chat/cancel", chat.cancel, name="cancel-run"),
    path("chat/resume", chat.resume, name="resume-run"),
    path("chat/delete", chat.delete, name="delete-conversation"),
    path("chat/<id>", chat.chat, name="conversation"),
    path("approval", approvals.approval, name="approval"),
    path("approval/decide", approvals.decide, name="decide"),
    # Documents
    path("upload", documents.upload, name="upload"),
    path("documents", documents.listing, name="documents"),
    path("documents/share", documents.share, name="share-document"),
    path("documents/delete", documents.delete, name="delete-document"),
    path("documents/<id>", documents.document, name="document"),
    # Graph
    path("graph", graph.explore, name="graph"),
    path("graph/entity", graph.entity, name="entity"),
    path("graph/names", graph.names, name="names"),
    path("graph/fact", graph.fact, name="fact"),
    path("graph/risk", graph.risk, name="risk"),
    path("graph/edits", graph.edits, name="edits"),
    path("graph/export", graph.export, name="export-facts"),
    path("graph/judge", graph.judge, name="judge"),
    path("graph/merge", graph.merge, name="merge"),
    path("graph/split", graph.split, name="split"),
    path("graph/undo", graph.undo, name="undo"),
    # Settings
    path("settings", preferences.general, name="settings"),
    path("settings/organization", preferences.save_organization, name="save-organization"),
    path("settings/password", preferences.change_password, name="change-password"),
    path("settings/members", preferences.members, name="settings-members"),
    path("settings/members/invite", preferences.invite, name="invite"),
    path("settings/members/withdraw", preferences.withdraw, name="withdraw"),
    path("settings/members/role", preferences.change_role, name="change-role"),
    path("settings/members/remove", preferences.remove_member, name="remove-member"),
    path("settings/groups", preferences.group_list, name="settings-groups"),
    path("settings/groups/save", preferences.save_group, name="save-group"),
    path("settings/groups/delete", preferences.delete_group, name="delete-group"),
    path("settings/keys", preferences.key_list, name="settings-keys"),
    path("settings/keys/create", preferences.create_key, name="create-key"),
    path("settings/keys/revoke", preferences.revoke_key, name="revoke-key"),
    path("settings/accounts", preferences.accounts, name="settings-accounts"),
    path("settings/accounts/connect", preferences.connect, name="connect"),
    path("settings/accounts/disconnect", preferences.disconnect, name="disconnect"),
    path("settings/model", preferences.model, name="settings-model"),
    path("settings/model/budget", preferences.set_budget, name="set-budget"),
    path("settings/memories", preferences.memories, name="settings-memories"),
    path("settings/memories/forget", preferences.forget, name="forget"),
    path("favicon.ico", RedirectView.as_view(url=static("companymind/icon.svg"))),  # the API's browser names no icon
]
