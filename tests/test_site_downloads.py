"""The site's pinned downloads, from registries on loopback."""

import hashlib
import os
import re
from zipfile import ZipFile

import pytest
from jupyterlab.commands import YARN_DEFAULT_REGISTRY

from pmkit import InputError
from pmkit.website.downloads import Pin, download_pins, get_npm_registry
from tests.browser.file_server import serve_directory


@pytest.fixture
def environment(monkeypatch, tmp_path):
    """An empty cache, and none of this machine's npm and pip settings."""
    for name in [*filter(re.compile("(?i)npm_config_|pip_").match, os.environ)]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("NPM_CONFIG_USERCONFIG", str(tmp_path / "user.npmrc"))
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.chdir(tmp_path)
    return monkeypatch


@pytest.fixture
def registry(environment, tmp_path):
    """A server for both clients. Its `pins` are those of one tarball and one wheel."""
    tarball = tmp_path / "registry/@scope/tool/-/tool-1.0.0.tgz"
    wheel = tmp_path / "registry/simple/demo/demo-1.0-py3-none-any.whl"
    for path in tarball, wheel:
        path.parent.mkdir(parents=True)
    tarball.write_bytes(b"tarball")
    with ZipFile(wheel, "w") as archive:
        archive.writestr("demo-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any\n")
        metadata = "Metadata-Version: 2.1\nName: demo\nVersion: 1.0\n"
        archive.writestr("demo-1.0.dist-info/METADATA", metadata)
    pins = {
        name: Pin(name, version, path.name, hashlib.sha256(path.read_bytes()).hexdigest())
        for name, version, path in [("@scope/tool", "1.0.0", tarball), ("demo", "1.0", wheel)]
    }
    with serve_directory(tmp_path / "registry") as server:
        environment.setenv("npm_config_registry", server.url)
        environment.setenv("PIP_INDEX_URL", f"{server.url}simple/")
        environment.setenv("PIP_RETRIES", "0")
        server.pins, server.tarball = pins, tarball
        yield server


def test_downloads_are_cached_and_a_damaged_one_is_replaced(registry):
    download_pins({"all": registry.pins})
    assert all(pin.matches_file(pin.path) for pin in registry.pins.values())
    registry.sent_paths.clear()
    (cached_tarball := registry.pins["@scope/tool"].path).write_bytes(b"tarb")
    download_pins({"all": registry.pins})
    assert cached_tarball.read_bytes() == b"tarball"
    assert registry.sent_paths == [str(registry.tarball)]


@pytest.mark.parametrize("name", ["@scope/tool", "demo"])
def test_a_download_with_another_digest_is_discarded(registry, name):
    pin = registry.pins[name]._replace(sha256="0" * 64)
    with pytest.raises(InputError, match=f"{pin.file_name} does not have the pinned SHA-256"):
        download_pins({"all": {name: pin}})
    assert [*pin.path.parent.iterdir()] == []


@pytest.mark.parametrize("name", ["@scope/tool", "demo"])
def test_the_offline_error_names_only_the_missing_files(registry, name):
    [cached] = (pin for pin in registry.pins.values() if pin.name != name)
    download_pins({"all": {cached.name: cached}})
    registry.is_online = False
    with pytest.raises(
        InputError, match=f"(?s)cannot download.*: {registry.pins[name].file_name}$"
    ):
        download_pins({"all": registry.pins})


def test_the_npm_registry_has_npms_precedence(environment, tmp_path):
    assert get_npm_registry() == YARN_DEFAULT_REGISTRY
    environment.setenv("MIRROR", "http://127.0.0.1")
    (tmp_path / "user.npmrc").write_text('; registry=comment\r\nregistry = "${MIRROR}/user/"\r\n')
    assert get_npm_registry() == "http://127.0.0.1/user"
    (tmp_path / ".npmrc").write_text("registry=http://127.0.0.1/project")
    assert get_npm_registry() == "http://127.0.0.1/project"
    environment.setenv("NPM_CONFIG_REGISTRY", "http://127.0.0.1/environment")
    assert get_npm_registry() == "http://127.0.0.1/environment"
