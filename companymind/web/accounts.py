"""Signing in and up, resetting a password, joining by invitation and switching organisation."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from csp.decorators import csp_update
from django import forms
from django.conf import settings
from django.contrib import auth, messages
from django.contrib.auth import forms as auth_forms
from django.contrib.auth import views as auth_views
from django.contrib.auth.decorators import login_required
from django.contrib.auth.password_validation import validate_password
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse_lazy
from django.utils.decorators import method_decorator
from django.views.decorators.http import require_POST
from django.views.generic import TemplateView

from companymind.api.base import public_url
from companymind.web.base import next_page, posted, show, to_provider
from companymind.web.sessions import account_holder, choose_organization
from infra.errors import Conflict, NotFound, Unauthenticated
from infra.text import require_storable
from tenants import accounts, invitations, organizations, providers, signin
from tenants.models import Provider, User
from tenants.signin import NeedsProvider


def has_firebase() -> bool:
    return bool(settings.FIREBASE_PROJECT_ID and settings.FIREBASE_API_KEY)


def email_field() -> forms.EmailField:
    widget = forms.EmailInput({"autofocus": True, "autocomplete": "username"})
    return forms.EmailField(label="E-mail", max_length=254, widget=widget)


class NewPasswordForm(forms.Form):
    password = forms.CharField(
        strip=False,
        validators=[validate_password],
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text="At least 10 characters.",
    )


class NewAccountForm(NewPasswordForm):
    name = forms.CharField(label="Your name", max_length=200, widget=forms.TextInput({"autocomplete": "name"}))
    field_order = ["name"]


class SignUpForm(NewAccountForm):
    email = email_field()
    organization = forms.CharField(label="Organisation", max_length=200, help_text="You can invite your team later.")
    field_order = ["email", "name", "organization"]


class SignInForm(auth_forms.AuthenticationForm):
    username = email_field()
    error_messages = auth_forms.AuthenticationForm.error_messages | {
        "invalid_login": "That e-mail and password do not match."
    }


class SignInView(auth_views.LoginView):
    template_name = "web/accounts/sign_in.html"
    authentication_form = SignInForm

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(
            **context,
            has_firebase=has_firebase(),
            has_providers=Provider.objects.exists(),
            may_sign_up=settings.SIGN_UP,
        )


@method_decorator(csp_update({"connect-src": ["'self'", settings.FIREBASE_URL]}), "dispatch")
class FirebaseSignInView(auth_views.RedirectURLMixin, TemplateView):
    """The browser trades the password for an ID token with Firebase itself. Only the token comes here."""

    template_name = "web/accounts/firebase.html"
    next_page = "home"

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        if not has_firebase():
            raise NotFound("Firebase sign-in is not set up on this server. Sign in with your password.")
        address = f"{settings.FIREBASE_URL}/v1/accounts:signInWithPassword?key={settings.FIREBASE_API_KEY}"
        return context | {"address": address, "next": self.get_redirect_url()}

    def post(self, request: HttpRequest) -> HttpResponse:
        try:
            auth.login(request, accounts.user_for_firebase(posted(request, "token")))
        except Unauthenticated as refusal:
            return self.render_to_response(self.get_context_data(refusal=refusal.message))
        return redirect(self.get_success_url())


def sign_up(request: HttpRequest) -> HttpResponse:
    accounts.require_open()
    form = SignUpForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            auth.login(request, accounts.sign_up(**form.cleaned_data).user)
            return redirect("home")
        except Conflict as taken:
            form.add_error("email", taken.message)
    return show(request, "accounts/sign_up", form=form)


class ResetForm(auth_forms.PasswordResetForm):
    email = email_field()

    def get_users(self, email: str) -> Iterator[User]:
        """Also those with no password yet, such as people whom an operator added."""
        return iter(User.objects.filter(email=email.lower(), is_active=True) if settings.EMAIL_HOST else ())


class ResetView(auth_views.PasswordResetView):
    template_name = "web/accounts/reset.html"
    subject_template_name = "web/accounts/reset_subject.txt"
    email_template_name = "web/accounts/reset_mail.txt"
    form_class = ResetForm

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(**context, sends_mail=bool(settings.EMAIL_HOST))

    def form_valid(self, form: auth_forms.PasswordResetForm) -> HttpResponse:
        site = urlsplit(public_url(self.request, ""))
        form.save(
            domain_override=site.netloc,
            use_https=site.scheme == "https",
            subject_template_name=self.subject_template_name,
            email_template_name=self.email_template_name,
        )
        return self.render_to_response(self.get_context_data(is_sent=True))


class ChosenPasswordForm(NewPasswordForm):
    def __init__(self, user: User, **options: Any) -> None:
        super().__init__(**options)
        self.user = user

    def save(self) -> User:
        """Following the link proves the address."""
        signin.set_password(self.user.email or "", self.cleaned_data["password"])
        self.user.refresh_from_db()
        return self.user


class ChoosePasswordView(auth_views.PasswordResetConfirmView):
    template_name = "web/accounts/choose_password.html"
    form_class = ChosenPasswordForm  # type: ignore[assignment]
    post_reset_login = True
    success_url = reverse_lazy("home")

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        at_risk = 0
        if self.validlink and isinstance(self.user, User) and not self.user.email_verified:
            at_risk = signin.live_keys(self.user).count()
        return super().get_context_data(**context, keys_at_risk=at_risk)


def invitation(request: HttpRequest, token: str) -> HttpResponse:
    invited = invitations.look_up(token)
    if providers.must_take(invited) and not invitations.has_account(invited):
        return show(request, "accounts/sso", providers=[invited.organization.provider], next="/")
    if not request.user.is_authenticated and invitations.has_account(invited):
        messages.info(request, f"Sign in as {invited.email} to join {invited.organization}.")
        return auth_views.redirect_to_login(request.path)
    is_posted = request.method == "POST"
    form = None if request.user.is_authenticated else NewAccountForm(request.POST if is_posted else None)
    if not is_posted or (form and not form.is_valid()):
        return show(request, "accounts/invitation", invitation=invited, form=form)
    if form:
        auth.login(request, invitations.accept_as_new_user(token, **form.cleaned_data).user)
    else:
        invitations.accept(token, account_holder(request))
    try:
        choose_organization(request, invited.organization.uid)
    except NeedsProvider as refusal:
        return to_provider(request, refusal, "/")
    except NotFound:  # they were removed once, and this session is from before that
        auth.logout(request)
        messages.info(request, f"You are back in {invited.organization}. Sign in again to open it.")
    return redirect("home")


@login_required
@require_POST
def switch(request: HttpRequest) -> HttpResponse:
    require_storable(dict(request.POST), "The request")
    try:
        choose_organization(request, posted(request, "organization"))
    except NeedsProvider as refusal:
        return to_provider(request, refusal, next_page(request))
    except NotFound:
        messages.error(request, "You cannot open that organisation. If you have been added back, sign in again.")
    return redirect(next_page(request))


@login_required
def own_organizations(request: HttpRequest) -> HttpResponse:
    """Also for someone who has none left."""
    user = account_holder(request)
    if request.method == "POST":
        require_storable(dict(request.POST), "The request")
        choose_organization(request, accounts.found_another(user, posted(request, "name")).organization.uid)
        return redirect("home")
    context = {"was_removed": user.memberships.exists(), "may_create": organizations.may_create(user)}
    return show(request, "accounts/organizations", memberships=organizations.memberships(user), **context)
