"""What `pennant chart install` keeps of a release."""

import pytest

from pennant_cli.releases.install import Order, _wanted
from pennant_common.kube.objects import Key


@pytest.mark.parametrize(("version", "digest"), [("1.0.0", "sha256:0"), ("2.0.0", None)])
def test_a_digest_stays_with_its_version(version, digest):
    chart = {"repository": "oci://r.example", "name": "shop", "version": "1.0.0"}
    order = Order(Key("", "shop"), "shop", chart | {"version": version}, None, (), None)
    release, _ = _wanted(order, {"spec": {"chart": chart | {"digest": "sha256:0"}}}, None)
    assert release["spec"]["chart"].get("digest") == digest


@pytest.mark.parametrize(
    ("before", "given", "after"), [(None, True, True), (True, None, True), (True, False, False)]
)
def test_skipping_the_schema_lasts_until_it_is_turned_off(before, given, after):
    chart = {"repository": "oci://r.example", "name": "shop", "version": "1.0.0"}
    order = Order(Key("", "shop"), "shop", chart, None, (), None, given)
    release, _ = _wanted(order, {"spec": {"chart": chart, "skipSchemaValidation": before}}, None)
    assert release["spec"]["skipSchemaValidation"] is after
