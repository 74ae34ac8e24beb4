"""The real settings, in a throw-away data folder."""

import atexit
import os
import shutil
import tempfile

for _name in [name for name in os.environ if name.startswith("COMPANYMIND_") and "_TEST_" not in name]:
    del os.environ[_name]
os.environ.pop("FIREBASE_AUTH_EMULATOR_HOST", None)
os.environ["COMPANYMIND_DATA_DIR"] = tempfile.mkdtemp(prefix="companymind-")
atexit.register(shutil.rmtree, os.environ["COMPANYMIND_DATA_DIR"], ignore_errors=True)
for _name in ("DATABASE_URL", "FALKORDB_MODULE"):
    os.environ[f"COMPANYMIND_{_name}"] = os.environ.get(f"COMPANYMIND_TEST_{_name}", "")

from companymind.settings import *  # noqa: E402, F403

if "sqlite" in DATABASES["default"]["ENGINE"]:  # noqa: F405
    # On disk, so that threads lock as they do in production.
    DATABASES["default"]["TEST"] = {"NAME": DATA_DIR / "test.sqlite3"}  # noqa: F405
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"  # noqa: F405
# A test that walks every route must see what each says, and not a 429.
REQUESTS_PER_MINUTE = ORG_REQUESTS_PER_MINUTE = 0
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # skips a scan of every static file for each test client
