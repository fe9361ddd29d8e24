import sys
import sysconfig

import pytest
import vision_messages


def test_a_machine_that_cannot_generate_them_is_told_what_it_lacks(monkeypatch, tmp_path):
    monkeypatch.setattr(vision_messages, "INSTALLED", set())
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    monkeypatch.setattr(sysconfig, "get_path", lambda _: str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CXX", raising=False)
    with pytest.raises(vision_messages.MissingToolError, match=r"^[^\n]*C\+\+ compiler.* and Python's headers[^\n]*$"):
        vision_messages.provide()
