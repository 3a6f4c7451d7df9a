from collections import Counter

from keras_textcls.data import check_classes, open_examples, read_examples


def test_sample_is_ready_to_train_on():
    texts, labels = read_examples("sample")
    check_classes(Counter(labels), len(texts))


def test_a_path_wins_over_a_name(save, read, tmp_path, monkeypatch):
    save("sample/a.csv", "text,label\nmine,a\n")
    monkeypatch.chdir(tmp_path)
    assert read("sample") == [("mine", "a")]


def test_shards(save, read, tmp_path):
    first = save("part[1].csv", "text,label\nx,a\n")
    second = save("part[2].csv", "label,text\nb,y\n")
    for name in ("._part.csv", "~$part.csv", "README.md", "_SUCCESS"):
        save(name, b"\0")
    for source in (tmp_path, f"{tmp_path}/*.csv", [first, str(second)]):
        assert read(source) == [("x", "a"), ("y", "b")]


def test_missing_data(refusal, tmp_path):
    assert "does not exist" in refusal(tmp_path / "absent.csv")
    assert "ag_news" in refusal("agnews")
    assert "no data files" in refusal(tmp_path)
    assert "no parts" in refusal("sample:test")


def test_a_file_a_class(save, read, refusal, tmp_path):
    save("suffixes/reviews.neg", "so\u2026 dull \n\ncliché\n", "cp1252")
    save("suffixes/reviews.pos", "fine\n")
    assert read(tmp_path / "suffixes") == [("so… dull", "neg"), ("cliché", "neg"), ("fine", "pos")]
    alone = save("stems/ham.txt", "hello, you\nhi\nbye\n")
    save("stems/spam.txt", "buy\n")
    assert [label for _, label in read(tmp_path / "stems")] == ["ham", "ham", "ham", "spam"]
    assert "no labels" in refusal(alone)


def test_tables_under_txt_are_not_classes(save, read, tmp_path):
    save("1.txt", "text\tlabel\nx\ta\n")
    save("2.txt", "text;label\ny;b\n")
    assert read(tmp_path) == [("x", "a"), ("y", "b")]


def test_a_folder_a_class(save, read, tmp_path):
    save("bus/1.txt", "two\nlines\n")
    save("bus/.DS_Store", b"\0")
    save("train/deep/2", "café", "cp1252")
    save(".git/config", "x")
    assert read(tmp_path) == [("two\nlines", "bus"), ("café", "train")]


def test_splits_are_never_mixed(save, read, refusal, tmp_path):
    for split in ("train", "test"):
        save(f"files/{split}.csv", f"text,label\n{split},a\n")
        save(f"folders/{split}/a/1.txt", split)
        save(f"folders/{split}/b/1.txt", "")
    for folder in (tmp_path / "files", tmp_path / "folders"):
        assert read(folder) == [("train", "a")]
        assert read(folder, split="test") == [("test", "a")]
        assert "left out test" in open_examples(folder).notes[0]
        assert 'no "validation" part' in refusal(folder, split="validation")


def test_mixed_folders_are_refused(save, refusal, tmp_path):
    save("a.csv", "text,label\nx,a\n")
    save("notes.txt", "hello")
    assert "notes.txt is plain text" in refusal(tmp_path)
    save("old/b.csv", "")
    assert "is a table" in refusal(tmp_path)


def test_zhang_layout(save, read, refusal, tmp_path):
    save("classes.txt", "World\nSports\n")
    save("train.csv", r'"2","Won","Late\nin the \""caf\u00e9\"""' + '\n"1","Vote",""\n')
    assert read(tmp_path) == [('Won Late\nin the "café"', "Sports"), ("Vote", "World")]
    assert "classes 1 to 2" in refusal(save("train.csv", '"0","Won","Late"\n'))


def test_zhang_layout_saved_again_by_pandas_with_a_class_missing(save, read):
    save("classes.txt", "World\nSports\n")
    rows = ",Talks stall,Leaders met and left\n2.0,Cup won,A late goal\n1.0,Vote,Put off\n"
    expected = [("Cup won A late goal", "Sports"), ("Vote Put off", "World")]
    assert read(save("train.csv", rows)) == expected


def test_zhang_layout_below_a_title(save, read):
    save("classes.txt", "World\nSports\n")
    path = save("train.csv", "My news,,\n2,Cup won,Late\n1,Vote,Put off\n")
    assert read(path) == [("Cup won Late", "Sports"), ("Vote Put off", "World")]


def test_a_header_beside_a_list_of_classes_stays_a_header(save, read):
    save("classes.txt", "World\nSports\n")
    rows = "label,text,where it was first published\n2,Cup won,Rome\n1,Vote,Bern\n"
    assert read(save("train.csv", rows)) == [("Cup won", "2"), ("Vote", "1")]


def test_a_backslash_in_ag_news_is_no_escape(save, read):
    save("classes.txt", "World\n")
    path = save("train.csv", r'"1","T","a second\team on the social\network"')
    assert read(path) == [(r"T a second\team on the social\network", "World")]


def test_zhang_layout_without_class_names(save, read, tmp_path):
    save("readme.txt", "Reviews")
    save("train.csv", '"5","Good","Very good"\n"1","Bad","Very bad"\n')
    assert read(tmp_path) == [("Good Very good", "5"), ("Bad Very bad", "1")]
