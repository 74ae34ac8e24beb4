from django.contrib.auth.views import LoginView, LogoutView
from django.templatetags.static import static
from django.urls import path
from django.views.generic import RedirectView

from companymind.web import accounts, home

urlpatterns = [
    path("", home.home, name="home"),
    path("upload", home.upload, name="upload"),
    path(
        "sign-in",
        LoginView.as_view(template_name="web/sign_in.html", authentication_form=accounts.SignInForm),
        name="sign-in",
    ),
    path("sign-out", LogoutView.as_view(), name="sign-out"),
    path("switch", accounts.switch, name="switch"),
    path("invitations/<token>", accounts.invitation, name="invitation"),
    path("favicon.ico", RedirectView.as_view(url=static("companymind/icon.svg"))),  # the admin names no icon
]
