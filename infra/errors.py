"""The one error hierarchy. A message names the cause and the remedy, and is safe to show."""


class CompanyMindError(Exception):
    status = 500
    code = "internal"

    def __init__(self, message: str, *, code: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        if code:
            self.code = code


class Invalid(CompanyMindError):
    status = 400
    code = "invalid"


class Unauthenticated(CompanyMindError):
    status = 401
    code = "unauthenticated"


class Forbidden(CompanyMindError):
    status = 403
    code = "forbidden"


class OverQuota(Forbidden):
    code = "over_quota"


class NotFound(CompanyMindError):
    status = 404
    code = "not_found"


class Conflict(CompanyMindError):
    status = 409
    code = "conflict"


class TooLarge(CompanyMindError):
    status = 413
    code = "too_large"


class TooManyRequests(CompanyMindError):
    status = 429
    code = "rate_limited"

    def __init__(self, message: str, *, retry_after: int) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Unavailable(CompanyMindError):
    """An outside part is down. The same call may succeed later, so jobs wait a while instead of failing."""

    status = 503
    code = "unavailable"
