def test_the_status_counts_one_memory_in_the_singular(cli, ada):
    ada.save("We deploy on Tuesdays")
    assert "1 memory readable" in cli.text(ada, "status")
    ada.save("Invoices round half up")
    assert "2 memories readable" in cli.text(ada, "status")


def test_a_plugin_built_in_the_current_folder_is_reported_by_its_full_path(cli, ada, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert f" to {tmp_path.resolve()}.\n" in cli.text(ada, "plugin", "build", ".")
