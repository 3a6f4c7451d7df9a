"""Inboxes as people keep them: folders, mail, and files that are not one text a line."""

import gzip
import mailbox
from email.message import EmailMessage

import pytest

from keras_textcls.data import open_examples, open_inbox, open_texts, read_examples

LETTERS = [
    f"Dear office,\n\nThe {x} is broken.\nPlease come.\n\nAnn" for x in ("lift", "tap", "door")
]
MAILS = ["Café closed\nIs it shut?\n\nFrom here it looks dark.", "Rent\nI paid twice."]


def texts(source, **options):
    return [row.text for row in open_inbox(source, **options)]


def mail(text, **content):
    message = EmailMessage()
    message["From"], message["To"] = "ann@example.org", "office@example.org"
    message["Subject"], _, body = text.partition("\n")
    message.set_content(body, **content)
    return message


@pytest.mark.parametrize(
    "names",
    [
        ["1.txt", "2.txt", "3"],
        ["1.md", "2.md", "3.md"],
        ["1.txt", "old/2.txt", "old/older/3.txt"],
        ["2025/may/1.txt", "2026/2.txt", "2026/3.txt"],
    ],
)
def test_a_folder_has_one_text_a_file(names, save, tmp_path):
    for name, letter in zip(names, LETTERS, strict=True):
        save(name, letter.replace("\n", "\r\n"), "utf-16" if "2" in name else "utf-8-sig")
    for name in (".DS_Store", "Thumbs.db", "README.txt", ".git/config"):
        save(name, "Not a letter")
    inbox = open_inbox(tmp_path)
    assert [row.text for row in inbox] == LETTERS and not inbox.notes
    assert [row.columns["file"] for row in inbox] == names


def test_the_lines_of_a_folder_on_request(save, tmp_path):
    for number, letter in enumerate(LETTERS):
        save(f"{number}.txt", letter)
    lines = "\n".join(LETTERS).split("\n")
    assert texts(tmp_path, format="lines") == texts(tmp_path, plain_format="lines") == lines
    assert "--unlabelled" in open_examples(tmp_path).notes[0]
    with pytest.raises(ValueError, match="--format documents"):
        texts(f"{tmp_path}/*.txt")
    assert texts(f"{tmp_path}/*.txt", format="documents") == LETTERS


def test_a_folder_of_long_lists_is_not_taken_for_two_texts(save, tmp_path):
    for day in ("monday", "tuesday"):
        save(f"{day}.txt", "".join(f"Where is parcel {n}\n" for n in range(40)))
    with pytest.raises(ValueError, match=r"--format lines.*--format documents"):
        texts(tmp_path)
    assert len(texts(tmp_path, format="lines")) == len(list(open_texts(tmp_path))) == 80
    assert len(texts(tmp_path, format="documents")) == 2


def test_a_folder_of_tables_or_of_one_file_is_read_by_rows(save, tmp_path):
    for name in ("tables/1.txt", "tables/2.txt"):
        save(name, "id\ttext\n1\tA leak\n2\tNo heat\n")
    assert texts(tmp_path / "tables", plain_format="lines") == ["A leak", "No heat"] * 2
    assert texts(save("one/a.txt", "A leak\nNo heat").parent) == ["A leak", "No heat"]


def test_attachments_in_a_folder_are_left_out_with_a_note(save, tmp_path):
    save("1.txt", "A leak")
    save("2.html", "<html><title>x</title><p>No <b>heat</b></p></html>")
    save("bill.pdf", "%PDF-1.4\n")
    save("photo.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR")
    inbox = open_inbox(tmp_path)
    assert [row.text for row in inbox] == ["A leak", "No heat"]
    assert (
        "left out 2 rows whose file is not plain text (files bill.pdf, photo.png)" in inbox.notes[0]
    )


def test_a_document_that_was_cut_within_a_character(save, tmp_path):
    save("1.txt", "Déjà vu 😀".encode()[:-1])
    save("2.txt", "café", "cp1252")
    assert texts(tmp_path) == ["Déjà vu", "café"]


@pytest.mark.parametrize("name", ["in.mbox", "archive.txt", "Inbox"])
@pytest.mark.parametrize("content", [{}, {"cte": "base64"}, {"cte": "quoted-printable"}])
def test_a_mailbox(name, content, save, tmp_path):
    box = mailbox.mbox(tmp_path / name)
    for text in MAILS:
        box.add(mail(text, **content))
    box.close()
    saved = (tmp_path / name).read_bytes()
    save("Inbox.msf", "An index")
    assert texts(tmp_path / name) == texts(tmp_path) == MAILS
    assert texts(save(f"{name}.gz", gzip.compress(saved.replace(b"\n", b"\r\n")))) == MAILS
    assert texts(save(name, saved.replace(b">From", b"From"))) == MAILS


def test_folders_of_mail(save, read, refusal, tmp_path):
    box = mailbox.Maildir(tmp_path / "box")
    for text, desk in zip(MAILS, ("other", "rent"), strict=True):
        box.add(mail(text))
        save(f"flat/{desk}.eml", bytes(mail(text)))
        save(f"sorted/{desk}/1.eml", bytes(mail(text)))
    save("box/dovecot-uidlist", "3 V1 N2")
    for source in ("box", "flat", "flat/*.eml", "sorted"):
        inbox = open_inbox(tmp_path / source)
        assert sorted(row.text for row in inbox) == MAILS and not inbox.notes
    assert read(tmp_path / "sorted") == [(MAILS[0], "other"), (MAILS[1], "rent")]
    assert read(tmp_path / "sorted", format="lines")[0][0].startswith("From: ann")
    assert all("--unlabelled" in refusal(tmp_path / name) for name in ("box", "flat"))
    save("sorted/unsorted.eml", bytes(mail("Keys\nI lost them.")))
    assert len(texts(tmp_path / "sorted")) == 3


def test_the_body_of_a_mail(save):
    page = (
        "<html><head><style>p {color: red}</style></head><body><![if x]><p>I paid\n<b>twi</b>ce"
        "&nbsp;&amp; more.</p><!-- x --><div>Ann<br>Flat 4</div></body></html>"
    )
    seen = "Rent\nI paid twice & more.\nAnn\nFlat 4"
    assert texts(save("a.eml", bytes(mail(f"Rent\n{page}", subtype="html")))) == [seen]
    for plain, expected in [("I paid twice.", MAILS[1]), (" ", seen)]:
        message = mail(f"Rent\n{plain}")
        message.add_alternative(page, subtype="html")
        message.add_attachment("Not the body", filename="note.txt")
        message.add_attachment(b"\0\1", maintype="image", subtype="png")
        assert texts(save("a.eml", bytes(message))) == [expected]
    message = EmailMessage()
    message["Subject"] = "Only a scan"
    message.add_attachment(b"\0\1", maintype="image", subtype="png")
    assert texts(save("a.eml", bytes(message))) == ["Only a scan"]


@pytest.mark.parametrize(
    ("headers", "body"),
    [
        (b"Subject: =?iso-8859-1?Q?Gr=FC=DFe?=\n =?utf-8?B?IOKCrA==?=", "schön".encode()),
        ("Subject: Grüße €\nContent-Type: text/plain; charset=us-ascii".encode(), b"sch\xf6n"),
        (b"Subject: Gr\xfc\xdfe \x80\nContent-Type: text/plain; charset=nonsense", b"sch\xc3\xb6n"),
        ("Subject: Grüße\n\t€\nContent-Type: text/plain; charset=macintosh".encode(), b"sch\x9an"),
    ],
)
def test_the_encodings_of_a_mail(headers, body, save):
    path = save("a.txt", b"From: a@example.org\n" + headers + b"\n\n" + body)
    assert texts(path) == ["Grüße €\nschön"]


@pytest.mark.parametrize(
    "kind", ["text/plain; charset=iso-8859-1", "text/plain; name*", "text/html"]
)
def test_a_mail_whose_headers_are_not_quite_true(kind, save):
    content = f"Subject: Rent\nContent-Type: {kind}\n\nIt’s 5 € <!["
    assert texts(save("a.eml", content, "cp1252"))[0].startswith("Rent\nIt’s 5 €")


SAID = [
    ("Ann", "The pool is cold"),
    ("Bo", "Two things\nthe lockers\nthe showers"),
    ("Cy", "ok"),
] * 3
LAYOUTS = {
    "3/{n}/26, 08:10 - {who}: {text}\n": "a date or a time",
    "\u200e[0{n}.03.26, 08:10:59] {who}: {text}\n": "a date or a time",
    "[08:1{n}] <{who}> {text}\n": "a date or a time",
    "{who} Lee  8:1{n} AM\n{text}\n\n": "a date or a time",
    "{who}, [0{n}.03.2026 08:10]\n{text}\n\n": "a date or a time",
    "{who} — Today at 8:1{n} PM\n{text}\n": "a date or a time",
    "{n}\n00:00:0{n},000 --> 00:00:0{n},900\n{text}\n\n": "a date or a time",
    "{who}: {text}\n": "a field or a speaker",
    "From: {who}\nTo: office\nSubject: Pool\n\n{text}\n\n": "a field or a speaker",
    "TY  - JOUR\nAU  - {who}\nTI  - {text}\nER  - \n\n": "a field or a speaker",
    "{text}\n-----\n": "code or markup",
    "{{'from': '{who}', 'text': {text!r}}}\n": "code or markup",
    "<message>\n<from>{who}</from>\n{text}\n</message>\n": "code or markup",
    "{who}\t{text!r}\n": "tabs",
    "The pool was cold again when\nwe came on day {n}, and so\nwere the showers.\n\n": "paragraphs",
}


@pytest.mark.parametrize("form", LAYOUTS)
def test_a_file_that_is_not_one_text_a_line(form, save):
    content = "".join(form.format(n=n, who=x, text=y) for n, (x, y) in enumerate(SAID, 1))
    path = save("export.txt", content)
    with pytest.raises(ValueError, match=f"not seem to be one text a line: .*{LAYOUTS[form]}"):
        texts(path)
    lines = [line.strip() for line in content.splitlines()]
    assert texts(path, format="lines") == texts(path, plain_format="lines") == lines
    to_predict = open_texts(path)
    assert [row.text for row in to_predict] == lines and LAYOUTS[form] in to_predict.notes[0]


@pytest.mark.parametrize(
    "content",
    [
        'window.posts = [\n  {\n    "post" : {\n      "text" : "Hello there"\n    }\n  }\n]',
        'const posts = [{"text": "Hello there"}, {"text": "Bye"}];',
    ],
)
def test_json_in_a_script(content, save):
    with pytest.raises(ValueError, match="code or markup"):
        texts(save("posts.js", content))


def test_the_dates_of_a_chat_are_not_its_classes(save, refusal):
    lines = (f"3/{n % 2 + 1}/26, 08:1{n} - {who}: So it is\n" for n, (who, _) in enumerate(SAID))
    assert "as in a chat" in refusal(save("chat.txt", "".join(lines)))


@pytest.mark.parametrize(
    "lines",
    [
        [f"Wake me at {n}:30" for n in range(9)],
        [f"{n}:30 works for me" for n in range(9)],
        [f"Re: parcel {n}" for n in range(9)],
        [f"{kind}: make it so" for kind in ("fix", "docs", "feat") * 3],
        ["Subject: my rent", "From: me to you", "Why so late", "Any news"],
        ["[urgent] no heat", '"Great" service: not', "<3 you all", "{name} is what it says"],
        [x for n in range(9) for x in (f"where is parcel {n}", "Is it lost", "")],
        read_examples("sample")[0],
    ],
)
def test_texts_that_only_resemble_a_layout(lines, save):
    assert texts(save("inbox.txt", "\n".join(lines) + "\n")) == lines
