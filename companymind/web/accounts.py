"""Signing in, joining by invitation and switching organisation."""

from django import forms
from django.contrib import auth
from django.contrib.auth.decorators import login_required
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.password_validation import validate_password
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from companymind.web.sessions import choose_organization, signed_in_user
from infra.text import storable
from tenants import invitations


class SignInForm(AuthenticationForm):
    username = forms.EmailField(
        label="E-mail", widget=forms.EmailInput({"autofocus": True, "autocomplete": "username"})
    )
    error_messages = AuthenticationForm.error_messages | {"invalid_login": "That e-mail and password do not match."}


class NewAccountForm(forms.Form):
    name = forms.CharField(max_length=200)
    password = forms.CharField(
        strip=False,
        validators=[validate_password],
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text="At least 10 characters.",
    )


def invitation(request: HttpRequest, token: str) -> HttpResponse:
    invited = invitations.look_up(token)
    if not request.user.is_authenticated and invitations.has_account(invited):
        return redirect_to_login(request.path)
    is_posted = request.method == "POST"
    form = None if request.user.is_authenticated else NewAccountForm(request.POST if is_posted else None)
    if not is_posted or (form and not form.is_valid()):
        return render(request, "web/invitation.html", {"invitation": invited, "form": form})
    if form:
        auth.login(request, invitations.accept_as_new_user(token, **form.cleaned_data).user)
    else:
        invitations.accept(token, signed_in_user(request))
    choose_organization(request, invited.organization.uid)
    return redirect("home")


@login_required
@require_POST
def switch(request: HttpRequest) -> HttpResponse:
    choose_organization(request, storable(request.POST.get("organization", "")))
    return redirect("home")
