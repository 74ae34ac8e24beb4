"""A bucket of Amazon S3, or of any store that speaks its API."""

from collections.abc import Iterator
from functools import cache, cached_property
from typing import Any
from urllib.parse import quote, unquote_plus

import boto3
import lxml.etree
from botocore.config import Config
from pydantic import Field, SecretStr

from sources.connectors.base import Connector, Entry, Folder, Page, Settings, is_document
from sources.problems import Refused
from sources.remote import bad_credentials

_ARCHIVED = ("GLACIER", "DEEP_ARCHIVE")


class Bucket(Connector):
    label = "S3 bucket"
    guide = (
        "Make an access key whose policy allows only s3:ListBucket and s3:GetObject on the bucket.",
        "For a store other than Amazon's, enter its address too.",
    )
    folders_field, address_fields, has_stable_ids = "prefixes", ("endpoint",), False

    class Options(Settings):
        bucket: str = Field(title="Bucket", pattern=r"^[A-Za-z0-9_.-]{3,255}$")
        access_key: SecretStr = Field(title="Access key")
        secret_key: SecretStr = Field(title="Secret key")
        region: str = Field("us-east-1", title="Region", pattern=r"^[a-z0-9-]{2,40}$")
        endpoint: str = Field("", title="Address", description="Leave it empty for Amazon.")
        prefixes: list[str] = []

    def folders(self) -> list[Folder]:
        names = (unquote_plus(one.text) for one in self._list(Delimiter="/").iterfind("{*}CommonPrefixes/{*}Prefix"))
        return [Folder(name, name.rstrip("/")) for name in names]

    def pages(self, checkpoint: Any) -> Iterator[Page]:
        prefixes = self.options.prefixes or [""]
        at, token = checkpoint or (0, None)
        while at < len(prefixes):
            found = self._list(Prefix=prefixes[at], **({"ContinuationToken": token} if token else {}))
            token = found.findtext("{*}NextContinuationToken") if found.findtext("{*}IsTruncated") == "true" else None
            at += not token
            entries = map(self._entry, found.iterfind("{*}Contents"))
            yield Page([one for one in entries if is_document(one.path)], [at, token] if at < len(prefixes) else None)

    def fetch(self, entry: Entry) -> bytes:
        return self._get("get_object", Key=entry.id)

    def _entry(self, found: Any) -> Entry:
        key, bucket = unquote_plus(found.findtext("{*}Key")), self.options.bucket
        console = f"https://console.aws.amazon.com/s3/object/{bucket}?prefix={quote(key)}"
        url = f"{self.options.endpoint.rstrip('/')}/{bucket}/{quote(key)}" if self.options.endpoint else console
        is_archived = found.findtext("{*}StorageClass") in _ARCHIVED
        problem = "It is archived. Restore it to another storage class." if is_archived else ""
        return Entry(key, key, f"{found.findtext('{*}ETag')} {found.findtext('{*}Size')}", url, problem=problem)

    def _list(self, **parameters: str) -> Any:
        xml = self._get("list_objects_v2", EncodingType="url", **parameters)
        found = lxml.etree.fromstring(xml, lxml.etree.XMLParser(resolve_entities=False))
        if not found.tag.endswith("ListBucketResult"):
            raise Refused("No S3 store answers at this address. Check it.")
        return found

    def _get(self, operation: str, **parameters: str) -> bytes:
        """boto3 only signs the address, so that the request passes our own check of addresses."""
        url = self._signer.generate_presigned_url(operation, {"Bucket": self.options.bucket, **parameters}, 600)
        try:
            return self.remote.get(url, follow=False).content
        except Refused as refusal:
            if "InvalidAccessKeyId" in refusal.reason or "SignatureDoesNotMatch" in refusal.reason:
                raise bad_credentials() from None
            if refusal.http_status == 301 or "region" in refusal.reason:
                raise Refused("The bucket is in another region. Check the region.") from None
            raise

    @cached_property
    def _signer(self) -> Any:
        options = self.options
        return _session().client(
            "s3",
            options.region,
            endpoint_url=options.endpoint or None,
            aws_access_key_id=options.access_key.get_secret_value(),
            aws_secret_access_key=options.secret_key.get_secret_value(),
            config=Config(signature_version="s3v4", s3={"addressing_style": "path" if options.endpoint else "virtual"}),
        )


@cache
def _session() -> Any:
    """It keeps the description of the API, which takes long to load."""
    return boto3.Session()
