from django.urls import path

from companymind.api import chat, corrections, documents, health, people

urlpatterns = [
    path("status", health.StatusView.as_view()),
    path("documents", documents.DocumentsView.as_view()),
    path("documents/batch", documents.BatchView.as_view()),
    path("documents/<str:id>", documents.DocumentView.as_view()),
    path("documents/<str:id>/versions", documents.VersionsView.as_view()),
    path("documents/<str:id>/text", documents.TextView.as_view()),
    path("documents/<str:id>/file", documents.FileView.as_view()),
    path("documents/<str:id>/sharing", documents.SharingView.as_view()),
    path("ask", chat.AskView.as_view()),
    path("conversations", chat.ConversationsView.as_view()),
    path("conversations/<str:id>", chat.ConversationView.as_view()),
    path("tools", chat.ToolsView.as_view()),
    path("tools/<str:name>", chat.ToolView.as_view()),
    path("corrections", corrections.CorrectionsView.as_view()),
    path("corrections/<str:id>", corrections.CorrectionView.as_view()),
    path("me", people.MeView.as_view()),
    path("organization", people.OrganizationView.as_view()),
    path("organizations", people.OrganizationsView.as_view()),
    path("members", people.MembersView.as_view()),
    path("members/<str:id>", people.MemberView.as_view()),
    path("groups", people.GroupsView.as_view()),
    path("groups/<str:id>", people.GroupView.as_view()),
    path("invitations", people.InvitationsView.as_view()),
    path("invitations/accept", people.AcceptInvitationView.as_view()),
    path("invitations/<str:id>", people.InvitationView.as_view()),
    path("keys", people.KeysView.as_view()),
    path("keys/<str:id>", people.KeyView.as_view()),
    path("audit", people.AuditView.as_view()),
]
