"""Where a request names its bucket. The addresses are only computed: no request is sent."""

import pytest

from memhold.server.settings import load_settings
from memhold.server.stores import open_objects

R2 = "https://account.r2.cloudflarestorage.com"


@pytest.mark.parametrize(
    ("endpoint", "setting", "bucket", "expected"),
    [
        ("https://fly.storage.tigris.dev", "auto", "acme", "https://acme.fly.storage.tigris.dev/key"),
        ("https://t3.storage.dev/", "auto", "acme", "https://acme.t3.storage.dev/key"),
        ("", "auto", "acme", "https://acme.s3.amazonaws.com/key"),
        ("", "auto", "acme.io", "https://s3.eu-west-2.amazonaws.com/acme.io/key"),
        ("https://s3.eu-west-2.amazonaws.com", "auto", "acme", "https://acme.s3.eu-west-2.amazonaws.com/key"),
        ("https://s3.eu-west-2.amazonaws.com", "auto", "acme.io", "https://s3.eu-west-2.amazonaws.com/acme.io/key"),
        (R2, "auto", "acme", f"{R2}/acme/key"),
        ("http://127.0.0.1:9000", "auto", "acme", "http://127.0.0.1:9000/acme/key"),
        ("http://localhost:9000", "auto", "acme", "http://localhost:9000/acme/key"),
        ("http://minio:9000", "auto", "acme", "http://minio:9000/acme/key"),
        ("https://t3.storage.dev", "path", "acme", "https://t3.storage.dev/acme/key"),
        ("https://objects.example", "virtual", "acme", "https://acme.objects.example/key"),
    ],
)
def test_each_service_gets_the_style_that_it_documents(monkeypatch, endpoint, setting, bucket, expected):
    variables = {"AWS_ACCESS_KEY_ID": "testkey", "AWS_SECRET_ACCESS_KEY": "testsecret", "AWS_REGION": "eu-west-2"}
    for name, value in (variables | {"AWS_ENDPOINT_URL_S3": endpoint, "MEMHOLD_S3_ADDRESSING": setting}).items():
        if value:
            monkeypatch.setenv(name, value)
    client = open_objects(bucket, load_settings())._client
    link = client.generate_presigned_url("get_object", {"Bucket": bucket, "Key": "key"})
    assert link.partition("?")[0] == expected
