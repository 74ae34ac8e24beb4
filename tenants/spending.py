"""Model calls on an organisation's account. The most that one can cost is reserved before it is made."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date

from django.conf import settings
from django.db.models import F
from django.utils import timezone

from infra import timings
from infra.llm import Chat, Endpoint, ModelFailed, Turn
from tenants.models import Spending
from tenants.scope import Scope

_MICRO = 1_000_000


@dataclass(frozen=True)
class Usage:
    models: list[str]
    month: date
    spent: float
    budget: float
    tokens: int


def has_model() -> bool:
    return bool(settings.LLM_ENDPOINTS)


def usage(scope: Scope) -> Usage:
    row = scope.organization.spending.filter(month=_month()).first() or Spending()
    models = [endpoint.model for endpoint in settings.LLM_ENDPOINTS]
    return Usage(models, _month(), row.microdollars / _MICRO, _budget(scope), row.tokens)


def complete(scope: Scope, chat: Chat, *, share: float = 1, on_failure: Callable[[str], None] | None = None) -> Turn:
    """The next turn, from the first model in the chain that gives one. `share` of the budget may be used up."""
    row, _ = Spending.objects.get_or_create(organization=scope.organization, month=_month())
    account = Spending.objects.filter(pk=row.pk)
    limit = int(_budget(scope) * share * _MICRO)
    failures = []
    for endpoint in settings.LLM_ENDPOINTS:
        most = _cost(endpoint, chat.estimated_input, chat.max_output)
        is_reserved = account.filter(microdollars__lte=limit - most).update(microdollars=F("microdollars") + most)
        try:
            if most and not is_reserved:
                raise ModelFailed(f"{endpoint.model} would go over this month's budget")
            turn = _send(chat, endpoint)
        except ModelFailed as failure:
            if is_reserved and not failure.may_be_billed:
                account.update(microdollars=F("microdollars") - most)
            failures.append(str(failure))
            if on_failure:
                on_failure(str(failure))
            continue
        account.update(
            microdollars=F("microdollars") - most + _cost(endpoint, turn.input_tokens, turn.output_tokens),
            tokens=F("tokens") + turn.input_tokens + turn.output_tokens,
        )
        return turn
    raise ModelFailed("; ".join(failures) or "no model is configured")


def _send(chat: Chat, endpoint: Endpoint) -> Turn:
    outcome, started = "failed", time.perf_counter()
    try:
        turn = chat.send(endpoint, seconds=settings.LLM_TIMEOUT)
        outcome = "done"
        return turn
    finally:
        timings.MODEL_CALLS.labels(endpoint.model, outcome).observe(time.perf_counter() - started)


def _month() -> date:
    return timezone.now().date().replace(day=1)


def _budget(scope: Scope) -> float:
    own = scope.organization.monthly_budget
    return settings.LLM_MONTHLY_BUDGET if own is None else min(own, settings.LLM_MONTHLY_BUDGET)


def _cost(endpoint: Endpoint, input_tokens: int, output_tokens: int) -> int:
    return math.ceil(input_tokens * endpoint.input_price + output_tokens * endpoint.output_price)
