"""Graphs that forked processes hand to each other."""

import os
import tempfile

import pytest

from cachelint.syntax.store import GraphStore

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")


def in_a_child(work) -> int:
    if (pid := os.fork()) == 0:
        try:
            os._exit(work() or 0)
        finally:
            os._exit(1)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def test_a_graph_reaches_other_processes_and_the_saved_form() -> None:
    store = GraphStore()
    with store.shared():
        in_a_child(lambda: store.put("first", '["a b"]'))
        assert in_a_child(lambda: 7 if store.get("first") == '["a b"]' else 1) == 7
    assert store.saved({"first"}) == b'first ["a b"]\n'


def test_a_write_that_was_cut_short_loses_only_its_own_graph(monkeypatch: pytest.MonkeyPatch) -> None:
    store, write = GraphStore(), os.write
    with store.shared():
        with monkeypatch.context() as patch:
            patch.setattr(os, "write", lambda descriptor, data: write(descriptor, data[:-3]))
            in_a_child(lambda: store.put("torn", "[1,2,3]"))
        assert store.get("torn") is None
        in_a_child(lambda: store.put("whole", "[4]"))
    assert (store.get("torn"), store.get("whole")) == (None, "[4]")


def test_without_a_temporary_folder_each_process_keeps_its_own(tmp_path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    store = GraphStore()
    with store.shared():
        in_a_child(lambda: store.put("theirs", "[1]"))
        store.put("ours", "[2]")
    assert (store.get("theirs"), store.get("ours")) == (None, "[2]")
