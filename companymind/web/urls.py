from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path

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
]
