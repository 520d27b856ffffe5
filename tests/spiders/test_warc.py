"""A web archive gives the same library as a crawl of its site."""

import gzip
import hashlib
import zlib

import pyarrow as pa
import pytest

import kesou
from kesou.importing.web_archives import read_warc
from support.sample_files import doc_file
from support.sample_pictures import encoded, printed
from support.school import LESSON, NEWS, crawl, page, sql
from support.workspaces import build

HTML = b"Content-Type: text/html"
COLUMNS = "url, state, title, filetype, text"


def answer(body, *headers, status=200):
    body = body.encode() if isinstance(body, str) else body
    length = [] if any(line.endswith(b"chunked") for line in headers) else [b"Content-Length: %d" % len(body)]
    return b"\r\n".join([b"HTTP/1.1 %d X" % status, b"Connection: close", *headers, *length, b"", body])


def coded(name, compress):
    return answer(compress(page(f"{name}课", LESSON).encode()), HTML, b"Content-Encoding: " + name.encode())


def record(kind, url, block, *fields, digest=None, second=0):
    digest = hashlib.sha1(block.partition(b"\r\n\r\n")[2] if digest is None else digest).hexdigest()
    head = [f"WARC-Type: {kind}", f"WARC-Target-URI: {url}", f"WARC-Date: 2024-05-01T08:00:{second:02}Z", *fields]
    head += [f"WARC-Payload-Digest: sha1:{digest}", f"Content-Length: {len(block)}"]
    return "\r\n".join(["WARC/1.1", *head, "", ""]).encode("latin-1") + block + b"\r\n\r\n"


def revisit(url, response, second=0):
    head, _, body = response.partition(b"\r\n\r\n")
    return record("revisit", url, head + b"\r\n\r\n", digest=body, second=second)


def rows(tmp_path, *records, max_bytes=1 << 20):
    (file := tmp_path / "a.warc").write_bytes(b"".join(records))
    skipped = []
    return list(read_warc(file, max_bytes, lambda _, reason: skipped.append(reason))), skipped


@pytest.mark.slow
def test_an_archive_gives_the_library_that_the_crawl_gives(serve, tmp_path):
    packed, picture = gzip.compress(page("分块课", LESSON).encode()), encoded(printed("x + 1"))
    answers = {
        "/br": coded("br", lambda body: pa.compress(body, "brotli", asbytes=True)),
        "/zstd": coded("zstd", lambda body: pa.compress(body, "zstd", asbytes=True)),
        "/deflate": coded("deflate", lambda body: zlib.compress(body)[2:-4]),
        "/twice": coded("gzip, gzip", lambda body: gzip.compress(gzip.compress(body))),
        "/chunks": answer(
            b"%x\r\n%b\r\n0\r\n\r\n" % (len(packed), packed),
            *(HTML, b"Content-Encoding: gzip", b"Transfer-Encoding: chunked"),
        ),
        "/bare": answer(f'<title>孤页</title><p>{LESSON}</p><div class="footer">版权所有</div>', HTML, status=202),
        "/get?id=1": answer(
            doc_file(LESSON),
            *("Content-Disposition: attachment; filename=数列学案.doc".encode("gbk"), b"Set-Cookie: id=secret"),
        ),
        "/old": answer("", "Location: /新课".encode("gbk"), status=301),
        "/%D0%C2%BF%CE": answer(page("新课", NEWS), HTML),
        "/paper.png": answer(picture, b"Content-Type: image/png"),
        "/wall": answer("<script>document.cookie = 'a=1'; location.reload()</script>", HTML),
        "/cut": answer(page("半课", LESSON), HTML)[:-40],
    }
    answers["/again"] = answers["/%D0%C2%BF%CE"]
    parts = {
        "/robots.txt": answer("User-agent: *\nDisallow: /admin", b"Content-Type: text/plain"),
        "/logo.png": answer(encoded(printed("School")), b"Content-Type: image/png"),
        "/site.css": answer("p { color: red }", b"Content-Type: text/css"),
        "/site.js": answer("document.write('<p>x</p>')", b"Content-Type: application/javascript"),
    }
    answers["/"] = answer(page("首页", '<img src="/logo.png">', list(answers)), HTML)
    school = serve(answers | parts)
    records = [
        record("response", school.url + path.replace("%D0%C2%BF%CE", "\xd0\xc2\xbf\xce"), response)
        for path, response in (answers | parts).items()
        if path != "/again"
    ]
    records += [
        revisit(f"{school.url}/again", answers["/again"]),
        record("response", f"{school.url}/cut", answer(page("半课", "等差"), HTML), "WARC-Truncated: length"),
        record("resource", f"urn:text:{school.url}/", LESSON.encode(), "Content-Type: text/plain"),
        record("resource", "metadata://archiver/log.txt", b"Done.", "Content-Type: text/plain"),
        record("response", "dns:school.example", b"20240501080000\nschool.example. 60 IN A 192.0.2.1"),
    ]
    (archive := tmp_path / "site.warc.gz").write_bytes(b"".join(map(gzip.compress, records)))
    crawled, imported = roots = tmp_path / "crawled", tmp_path / "imported"
    for root in roots:
        root.mkdir()
        (root / "kesou.toml").write_text("dedup.enabled = false\nocr.enabled = false")
    crawl(crawled, [f"{school.url}/"])
    kesou.import_paths(imported, [archive])
    for root in roots:
        build(root)

    query = f"SELECT {COLUMNS} FROM pages WHERE state != 'failed' ORDER BY url"
    assert (library := sql(imported, query)) == sql(crawled, query)
    assert {url.removeprefix(school.url) for url, *_ in library} == answers.keys() - {"/wall", "/cut"}
    assert "数列学案" in [title for _, _, title, *_ in library]
    assert not any(b"secret" in row.get("headers", b"") for row in read_warc(archive, 1 << 20, lambda *_: None))


def test_a_revisit_brings_back_an_earlier_version_and_names_a_body_that_is_elsewhere(tmp_path):
    url, (first, second) = "http://a.example/", (answer(page("课", text), HTML) for text in (LESSON, NEWS))
    records = record("response", url, first), record("response", url, second, second=1), revisit(url, first, 2)
    found, skipped = rows(tmp_path, *records, revisit(f"{url}other", answer("别处", HTML)))
    assert [LESSON.encode() in row["body"] for row in found] == [True, False, True]
    assert skipped == ["it repeats a page that is in another archive"]


@pytest.mark.parametrize(
    ("response", "reason"),
    [
        (coded("zstd", lambda body: pa.compress(body * 99_000, "zstd", asbytes=True)), "larger than 1 MB"),
        (coded("gzip", lambda body: gzip.compress(body)[:-20]), "undecodable compressed body"),
        (b"<p>No status line</p>", "no valid HTTP answer"),
    ],
    ids=["bomb", "half a stream", "no head"],
)
def test_a_bad_record_costs_only_itself(tmp_path, response, reason):
    # The second was decoded by its archiver, which kept the header.
    records = (
        record("response", "http://a.example/1", response),
        record("response", "http://a.example/2", coded("br", bytes)),
    )
    found, skipped = rows(tmp_path, *records)
    assert ([row["url"] for row in found], skipped) == (["http://a.example/2"], [reason])
