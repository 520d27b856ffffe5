"""Every table's schema. The reference in docs/tables.md is generated from these descriptions."""

import pyarrow as pa

# The plain types overflow when a column passes 2 GiB.
TEXT, BYTES = pa.large_string(), pa.large_binary()
TEXTS = pa.list_(TEXT)
TIME = pa.timestamp("us", "UTC")
KEY = pa.uint64()

Column = tuple[str, pa.DataType, str]


def table(description: str, *columns: Column) -> pa.Schema:
    fields = [pa.field(name, kind, metadata={"description": text}) for name, kind, text in columns]
    return pa.schema(fields, {"description": description})


STATES = {
    "indexed": "Searchable.",
    "duplicate": "A copy of the page in `duplicate_of`.",
    "off_topic": "Below the topic filter's threshold.",
    "list_page": "A list, tag or archive page: its links count, its text does not.",
    "archive": "A zip, 7z or RAR file. Each file in it has a row of its own.",
    "redirect": "Forwards to another address, which gets its inbound links.",
    "noindex": "The site asks search engines to leave it out.",
    "error_page": "Answered 200 but says that there is no such page.",
    "empty": "Has neither title nor text, or is a stub: a title and no content.",
    "unreadable": "Corrupt, encrypted, too large or of a type that is not read.",
    "personal_data": "Lists people with their personal data. Its text is not kept.",
    "gone": "The site answered 404 or 410.",
    "failed": "Never fetched successfully.",
    "denied": "Matches a deny rule.",
}

_KEY: Column = ("key", KEY, "Names one version of one page: a hash of its URL, content type and body.")
_DOCUMENT: Column = ("key", KEY, "Names a document: a hash of what it says, and of where it was read.")
_RAW_KEY: Column = ("raw_key", KEY, "The stored version that it was read from.")
_URL: Column = ("url", TEXT, "The page's normalised address.")
_DESCRIPTION: tuple[Column, ...] = (
    ("title", TEXT, "The title, without the site's name."),
    (
        "filetype",
        TEXT,
        "html, pdf, doc, docx, ppt, pptx, xls, xlsx, txt, md, tex, epub, zip, jpg and so on, by the bytes.",
    ),
    ("published", pa.date32(), "The date that the page states."),
    ("redacted", pa.bool_(), "Whether personal data was left out or masked. Then the original is not handed out."),
    ("released", pa.bool_(), "Whether `kesou allow` has released these bytes from the screen."),
    ("digest", TEXT, "The SHA-256 of the file's bytes."),
)
_STATED: tuple[Column, ...] = (
    ("kind", TEXT, "教案, 课件, 试题, 讲义, 视频, 列表 or 其他."),
    ("grade", TEXT, "The grade that the page states, such as 八年级 or 高一."),
    ("edition", TEXT, "The textbook edition that the page states, such as 人教A版."),
    ("year", pa.int32(), "The year that a paper states. A problem's own source comes first."),
    ("region", TEXT, "Likewise its province, such as 浙江, or 全国."),
    ("exam", TEXT, "Likewise 高考, 中考, 模拟, 期末, 期中, 月考 or 竞赛."),
    ("difficulty", TEXT, "易, 中 or 难, where the source states it."),
)

SKETCH = pa.struct(
    [
        *((name, pa.uint64()) for name in ("title", "digest", "links")),
        ("minhash", TEXT),
        ("words", pa.int32()),
        ("is_list", pa.bool_()),
        ("forwards_to", TEXT),
        *((name, pa.bool_()) for name in ("is_noindex", "is_content")),
    ]
)

RAW = table(
    "One row a request, with the response as it came. Append-only; all else is derived from it.",
    _URL,
    ("fetched_at", TIME, "When the answer came."),
    ("status", pa.int16(), "The HTTP status; null if there was no answer."),
    ("content_type", TEXT, "The Content-Type header."),
    ("location", TEXT, "The normalised target of a redirect."),
    ("error", TEXT, "Why there is no usable answer."),
    ("size", pa.int64(), "The body's length in bytes."),
    ("origin", TEXT, "crawl or import."),
    ("run", TEXT, "The run that made the request."),
    ("key", KEY, "The version of the page that this row stores; null if it stores no body."),
    ("sketch", SKETCH, "Hashes of a crawled page's text, by which a site's trouble is told from an edit."),
    ("headers", BYTES, "The response's header lines, as sent."),
    ("body", BYTES, "The body of a successful answer; null if it is stored already, or was erased."),
    ("body_key", KEY, "The version whose row holds an imported file's bytes, if that is another."),
    ("digest", TEXT, "The SHA-256 of an imported file."),
    ("identity", TEXT, "Names an imported file through its renames, moves and edits."),
    ("modified", TIME, "When an imported file was last written."),
)

LINK = pa.struct([("target", TEXT), ("anchor", TEXT)])
MEDIUM = pa.struct([("type", TEXT), ("url", TEXT), ("caption", TEXT)])
_RANGE = [("start", pa.int32()), ("end", pa.int32())]
SPAN = pa.struct([*_RANGE, ("type", TEXT), ("page", pa.int32()), ("picture", TEXT)])

DOCUMENTS = table(
    "The extract stage: what each version of a page says.",
    _DOCUMENT,
    _RAW_KEY,
    _URL,
    *_DESCRIPTION,
    ("text", TEXT, "The main text, a paragraph a line, with formulas as TeX between dollar signs."),
    ("headings", TEXTS, "The headings of the main text."),
    ("spans", pa.list_(SPAN), "The text's paragraphs, headings, table rows and pictures, each with its page."),
    ("shape", TEXT, "The typed blocks as ranges of the text, in JSON: styles, formulas, cells, pictures and boxes."),
    ("breadcrumb", TEXT, "The trail of columns in which a web page stands."),
    ("author", TEXT, "The author or source that the page states."),
    ("media", pa.list_(MEDIUM), "The images, audio and video of the main text, with their captions."),
    ("links", pa.list_(LINK), "The links that may be followed, one for each target."),
    ("length", pa.int32(), "The text's length in characters."),
    ("unread", pa.int32(), "How many formulas, objects, characters and pages are only a mark such as ⟦公式⟧."),
    ("encloses_nothing", pa.bool_(), "Whether it is known to hold no picture or attached file for ocr to screen."),
    ("pagers", TEXTS, "The links' targets that are other pages of the same list or article."),
    ("script_pager", TEXT, "The code of a pager that has no address, if there is no other."),
    ("attachments", TEXTS, "The links' targets that are offered as files."),
    ("embedded", TEXTS, "The attachments that the page shows in a player or viewer."),
    ("forwards_to", TEXT, "Where a page that is only a script or meta refresh leads."),
    ("state", TEXT, "Null if the page may be indexed, else the state that keeps it out."),
    ("reason", TEXT, "Why it is kept out, or why an indexable file has no text."),
    ("reader", TEXT, "The version of the code that read its type of file; null for a part of a file, or a revision."),
    ("members", pa.list_(KEY), "The documents of the files in an archive."),
    ("deferred_at", TIME, "When reading it ran out of time, which is no verdict: a later build tries again."),
)

TEXT_BOX = pa.struct([("text", TEXT), *((name, pa.float32()) for name in ("left", "right", "y", "height"))])
UPRIGHT = pa.struct([("degrees", pa.float32()), ("width", pa.int32()), ("height", pa.int32())])

RECOGNISED = table(
    "The ocr stage: the text of each picture, and the pictures of each file. It is kept whatever else changes.",
    ("key", KEY, "A hash of the picture and of the model's name."),
    ("boxes", pa.list_(TEXT_BOX), "The pieces of its lines, with their places in pixels once it is upright."),
    ("upright", UPRIGHT, "By how many degrees anticlockwise it is turned to be upright, and its size then."),
    ("has_sentences", pa.bool_(), "Whether its text is more than a diagram's labels."),
    ("pictures", TEXTS, "In a file's row, the names of the pictures that it encloses."),
    ("error", TEXT, "Why it cannot be read."),
    ("redacted", pa.bool_(), "Whether it holds personal data. Then its text is masked, or is not kept."),
    ("deferred_at", TIME, "When reading it ran out of time or memory: a later build tries again."),
)

SIGNATURES = table(
    "The dedup stage: a sketch of each version of a page.",
    _KEY,
    ("title", TEXT, "The folded title's letters and digits."),
    ("needs_title", pa.bool_(), "Whether the text may be a notice, so that a copy must have a like title."),
    ("is_repost", pa.bool_(), "Whether it calls itself a repost."),
    ("digest", pa.uint64(), "A hash of the wording; 0 if there is too little of it to tell a copy by."),
    ("formulas", pa.uint64(), "A hash of its equations and powers and, where they matter, its pictures."),
    ("figures", pa.uint64(), "A hash of its numbers."),
    ("problem", pa.uint64(), "For a single short problem, a hash of its formulas and pictures; else 0."),
    ("minhash", BYTES, "The MinHash sketch of the wording."),
)

PASSAGE = pa.struct(
    [
        ("number", pa.int32()),
        ("type", TEXT),
        ("label", TEXT),
        ("page", pa.int32()),
        ("ranges", pa.list_(pa.struct([("role", TEXT), *_RANGE]))),
        ("words", TEXT),
        ("folded_text", TEXT),
        ("folded_sizes", pa.list_(pa.int32())),  # of each range in `folded_text`, where a line break parts them
        ("headings", pa.list_(pa.struct(_RANGE))),  # of a problem's sections, each with its instructions
        ("folded_heading", TEXT),
        ("pieces", pa.list_(pa.int32())),  # for each range, the piece that it begins
        ("digest", TEXT),
        ("problem", pa.uint64()),
        ("is_whole", pa.bool_()),
    ]
)

_MISMATCH: tuple[Column, ...] = (
    ("type", TEXT, "count: the paper states another number of problems. hole: a number is missing."),
    ("section", TEXT, "The number of the section's heading, such as 二; null for the whole paper."),
    ("expected", pa.int32(), "The count that is stated, or the number that was due."),
    ("found", pa.int32(), "How many problems were found, or the number that came."),
)

TOKENS = table(
    "The segment stage. Words are folded, stemmed, free of stop words and joined by spaces.",
    _KEY,
    ("title_words", TEXT, "The title's words."),
    ("heading_words", TEXT, "The headings' words."),
    ("body_words", TEXT, "The main text's words."),
    ("caption_words", TEXT, "The words of the media's captions."),
    ("folded_title", TEXT, "The title with width, case and script folded."),
    *(column for column in _DESCRIPTION if column[0] == "filetype"),
    ("breadcrumb", TEXT, "The trail of columns in which a web page stands."),
    ("has_video", pa.bool_(), "Whether its main text has one."),
    ("keywords", TEXTS, "The page's most telling words, best first."),
    ("abstract", TEXT, "Its most telling sentences."),
    ("keys", pa.list_(pa.struct([("label", TEXT), *_RANGE])), "The entries of a file that has only answers."),
    ("mismatches", pa.list_(pa.struct([column[:2] for column in _MISMATCH])), "Where its cut may be wrong."),
    ("passages", pa.list_(PASSAGE), "Its problems, slides, pages or sections, each with its ranges of the text."),
    ("captions", TEXT, "The media's captions."),
    ("piece_starts", pa.list_(pa.int32()), "Where the text is cut into pieces: at 0, and where a range starts."),
    ("loose_pieces", TEXTS, "Each piece in loose normal form."),
    ("formula_pieces", TEXTS, "Each piece's formulas in exact normal form."),
    ("size", pa.int64(), "The characters of both forms."),
)

# A catalog column named passage_* has a struct for each passage, or is null. Each field is a column of the passages.
FACTS: tuple[Column, ...] = (
    ("group_id", TEXT, "The same for questions that share a text, and for copies of that group; else null."),
    ("problem_type", TEXT, "A problem's type, such as 单选题, 解答题 or 完形填空."),
    *_STATED[3:],
    ("place", TEXT, "压轴题 for an exam's last worked problem, electives apart; else null."),
    ("is_doubtful", pa.bool_(), "Whether a problem's cut may be wrong, which its card then says."),
)
_PASSAGE_FACTS: Column = ("passage_facts", pa.list_(pa.struct([c[:2] for c in FACTS])), "What each passage is.")
_JOINED_ANSWER = pa.struct([("answers", pa.list_(pa.struct([("url", TEXT), *_RANGE])))])
_PROBLEM = pa.struct(
    [("number", pa.int32()), ("wording", KEY), ("answer", pa.list_(pa.struct(_RANGE))), ("letters", TEXT)]
)

DESCRIPTIONS = table(
    "The describe stage: what each document says of itself, whatever its name and place.",
    _KEY,
    *_STATED,
    ("likely_kind", TEXT, "The kind that its passages suggest, for want of any other."),
    ("passage_count", pa.int32(), "How many passages it has."),
    _PASSAGE_FACTS,
    ("problems", pa.list_(_PROBLEM), "Each problem with a hash of its wording, and its answer's place and letters."),
    ("is_key", pa.bool_(), "Whether it has answers and no problems."),
)

RELEVANCE = table(
    "The relevance stage: how close each version of a page is to the topic.",
    _KEY,
    ("relevance", pa.float64(), "Similarity to the topic, from 0 to 1."),
    ("threshold", pa.float64(), "The least that the samples ask of such a page; 0 if the topic is empty."),
    ("is_stub", pa.bool_(), "Whether its text is no more than a title."),
)

FEATURES = table(
    "The classify stage: what the classifier reads of each passage, whatever the samples.",
    _KEY,
    ("lengths", pa.list_(pa.int32()), "Each passage's length in characters."),
    ("levels", pa.list_(pa.int8()), "The school level that each states, from 1 to 4, or 0."),
    ("subjects", pa.list_(pa.int8()), "The subject that each has by its text, as a number, or 0."),
    ("names", pa.list_(TEXT), "The tags and headings of each, a line apiece, the nearest first."),
    ("sizes", pa.list_(pa.int32()), "How many features each has."),
    ("features", BYTES, "Four bytes a feature: its hash and its value."),
)

_NEAREST = pa.list_(pa.struct([("sample", TEXT), ("similarity", pa.float32())]))

# `chapters` holds the best chapter and any others, as COURSE/CHAPTER. If it is empty, all else but `subject` is null.
PASSAGE_LABEL = pa.struct(
    [
        ("subject", TEXT),
        ("course", TEXT),
        ("chapter", TEXT),
        ("section", TEXT),
        ("score", pa.float32()),
        ("chapters", TEXTS),
    ]
)

_FILED: tuple[Column, ...] = (
    ("subject", TEXT, "The school subject of most of its text, or null."),
    ("course", TEXT, "The course of the best chapter."),
    ("chapter", TEXT, "The best chapter, or null."),
    ("chapters", TEXTS, "The chapters of its passages as COURSE/CHAPTER, the largest share first."),
    ("chapter_shares", pa.list_(pa.float32()), "For each of `chapters`, the share of the text that is filed there."),
    ("chapter_score", pa.float32(), "How well the whole page fits its best chapter, from 0 to 1."),
    ("sections", TEXTS, "The sections of its passages as COURSE/CHAPTER/SECTION, the largest share first."),
    ("passage_labels", pa.list_(PASSAGE_LABEL), "Where each of its passages is filed, in their order."),
)

LABELS = table(
    "Where a snapshot filed each document, and why.",
    _KEY,
    ("version", TEXT, "A hash of the document, its corrections and the classifier."),
    *_FILED,
    (
        "labels",
        pa.list_(
            pa.struct(
                [
                    ("course", TEXT),
                    ("chapter", TEXT),
                    ("score", pa.float32()),
                    ("accepted", pa.bool_()),
                    ("nearest", _NEAREST),
                ]
            )
        ),
        "The leading chapters, accepted or not, each with the nearest samples that voted for it.",
    ),
)

CATALOG = table(
    "One row a URL: what a snapshot decided about it.",
    _URL,
    _DOCUMENT,
    _RAW_KEY,
    ("site", TEXT, "The host, with its port if it has one."),
    *_DESCRIPTION[:3],
    *_STATED,
    *_DESCRIPTION[3:],
    ("state", TEXT, "`indexed`, or why not: see the states."),
    ("reason", TEXT, "The state in words."),
    ("duplicate_of", TEXT, "The original that this page copies."),
    ("copy_rank", pa.int32(), "A copy's place among those of its original, from 1. Null for a later page or a viewer."),
    ("redirects_to", TEXT, "Where this address leads."),
    ("awaits_ocr", pa.bool_(), "True while OCR has yet to read, and so to screen, some of its pages."),
    ("encloses_personal_data", pa.bool_(), "True if OCR withheld a figure or attachment, and so the original."),
    ("archive", TEXT, "The stored archive that this file is in."),
    ("folder", TEXT, "An imported file's folder, as a path that begins with the imported folder's name."),
    ("offered_by", TEXT, "The page that offers this attachment."),
    ("offered_as", TEXT, "The text of that link."),
    ("relevance", pa.float64(), "Similarity to the topic, from 0 to 1."),
    *_FILED,
    _PASSAGE_FACTS,
    ("passage_answers", pa.list_(_JOINED_ANSWER), "For each passage, its answer's ranges in other files, best first."),
    ("corrected", pa.bool_(), "Whether the chapters come from corrections.csv."),
    ("pagerank", pa.float64(), "PageRank; it sums to 1."),
    ("authority", pa.float64(), "HITS authority in the topic's graph; it sums to 1."),
    ("hub", pa.float64(), "HITS hub score in the topic's graph; it sums to 1."),
    ("anchors", TEXT, "The texts of the links to this page, one a line."),
    ("first_stored", TIME, "When a body was first stored."),
    ("changed_at", TIME, "When the current body was stored."),
    ("identity", TEXT, "Names an imported file through its renames, moves and edits; for a web page, its address."),
    ("modified", TIME, "When an imported file was last written."),
)
KEPT_WHEN_DENIED = ("url", "site", "first_stored", "changed_at")

EDGES = table(
    "A snapshot's link graph, after redirects and duplicates are merged. Nodes are row numbers of the catalog.",
    ("source", pa.int32(), "The page that links."),
    ("target", pa.int32(), "The page linked to."),
    ("weight", pa.float32(), "1 for a link in content, less the more that its site repeats it."),
)

FRONTIER = table(
    "One row for each address that the crawler knows of.",
    ("url", TEXT, "The normalised address."),
    ("site", TEXT, "The host, with its port if it has one."),
    ("state", TEXT, "waiting, fetched, or refused without a request."),
    ("reason", TEXT, "Why it is refused."),
    ("priority", pa.float32(), "The strategy's score when the row was written; the highest is fetched first."),
    ("depth", pa.int16(), "The fewest links from a seed."),
    ("parent", TEXT, "The page on which it was first found."),
    ("anchor", TEXT, "The text of that link."),
    ("inlinks", pa.int32(), "How many fetched pages link to it."),
    ("relevance", pa.float32(), "How well it turned out, from 0 to 1; null until it has been read."),
    ("is_attachment", pa.bool_(), "Whether a page offers it as a file."),
    ("unreached", TEXT, "What the fetched page still lacks, and why."),
)

# Beside those, what the crawler needs to carry on. `spiders/frontier.py` says what each means.
JOURNAL = pa.schema(
    [
        *FRONTIER,
        *((name, pa.int32()) for name in ("number", "parent_number", "forwards_to", "shape_number", "form_number")),
        *((name, pa.float32()) for name in ("detour", "hub", "likeness", "mentions", "context")),
        ("words", pa.list_(pa.int32())),
        ("context_words", pa.list_(pa.uint16())),
        ("links", pa.list_(pa.int32())),
        ("written", pa.int64()),
    ]
)

SITES = table(
    "One row for each site that was asked for a page, or has one.",
    ("site", TEXT, "The host, with its port if it has one."),
    ("pages", pa.int64(), "Its addresses that have a stored body."),
    ("indexed", pa.int64(), "Its searchable pages in the snapshot."),
    ("harvest_rate", pa.float64(), "The share of its pages in the snapshot that are indexed, or copies of such."),
    ("waiting", pa.int64(), "Its links that wait in the frontier."),
    ("refused", pa.int64(), "Its links that are refused without a request."),
    ("requests", pa.int64(), "The requests ever made to it."),
    ("failures", pa.int64(), "Those that got no answer, or an error other than 404 and 410."),
    ("failed_attachments", pa.int64(), "The files that its pages offer and that could not be had: see `unreached`."),
    ("need_browser", pa.int64(), "Its pages that a script draws, and that were not drawn."),
    ("unfollowed_pagers", pa.int64(), "Its lists whose pager was not followed to the end."),
    ("last_success", TIME, "When it last gave a page, or confirmed one."),
    ("problem", TEXT, "Why its latest run failed, or what it gives in place of its pages; null if it is well."),
    ("next_step", TEXT, "What to do about that."),
    ("problem_code", TEXT, "The kind of problem, such as bad_certificate or pages_replaced."),
)

UNREACHED = table(
    "One row for each attachment, drawn page or pager that the crawler met and could not get.",
    ("site", TEXT, "The site of the page; for an attachment, of the page that offers it."),
    _URL,
    ("type", TEXT, "attachment, browser or pager."),
    ("reason", TEXT, "Why it was not reached."),
)

QUERIES = table(
    "The search page's log: one row a search or click. It holds no addresses.",
    ("at", TIME, "When it happened."),
    ("event", TEXT, "search or click."),
    ("query", TEXT, "What was typed."),
    ("total", pa.int64(), "How many pages a search found."),
    ("url", TEXT, "The result that was clicked."),
    ("rank", pa.int32(), "Its place in the results, from 1."),
)

ACCESS_LOG = table(
    "One row for each sign-in, change of rights, and opening or download of a restricted file.",
    ("at", TIME, "When it happened."),
    ("user", TEXT, "Who did it; null at the command line, or for a name that has no account."),
    ("event", TEXT, "sign_in, failed_sign_in, add_user, restrict, open, download and so on."),
    ("subject", TEXT, "The account, rule or file."),
)

AMENDMENTS = table(
    "One row for each correction or report that a teacher made on the search page.",
    ("at", TIME, "When she made it."),
    ("user", TEXT, "Her account."),
    ("passage", TEXT, "The passage's `id`."),
    ("field", TEXT, "chapter, problem_type or difficulty; for a report, wrong_answer, wrong_cut or other."),
    ("value", TEXT, "The right value, or the report's note."),
    ("is_open", pa.bool_(), "Whether it is a report that no administrator has closed."),
)

WORKSHEETS = table(
    "One row for each problem of each worksheet that is kept.",
    ("worksheet", TEXT, "Its id, as in its link."),
    ("title", TEXT, "Its title."),
    ("day", pa.date32(), "The day that it is for."),
    ("class", TEXT, "The class that it is for."),
    ("owner", TEXT, "Its teacher's account."),
    ("position", pa.int64(), "The problem's place among those picked, from 1."),
    ("id", TEXT, "The problem's `id` in `passages`."),
)

RUNS = table(
    "One row a stage of a run.",
    ("run", TEXT, "The run's id, as in `fetches`."),
    ("stage", TEXT, "crawl, extract, dedup and so on."),
    ("started_at", TIME, "When the stage began."),
    ("seconds", pa.float64(), "How long it took."),
    ("worked", pa.int64(), "The pages that it worked on; the rest were unchanged."),
    ("kept", pa.int64(), "The pages that it passed on."),
    ("dropped", pa.map_(TEXT, pa.int64()), "The pages that it left out, by state."),
    ("error", TEXT, "Why it failed, if it did."),
)


def _columns(schema: pa.Schema, *names: str) -> list[Column]:
    return [(name, schema.field(name).type, describe(schema.field(name))) for name in names]


def describe(part: pa.Schema | pa.Field) -> str:
    return str(part.metadata[b"description"].decode())


FETCHES = table("One row a request.", *_columns(RAW, *RAW.names[: RAW.names.index("sketch")]))

_PLACED_APART = ("url", "site", "title", "key", "raw_key", "copy_rank")
PAGES = table(
    "One row a URL.",
    *_columns(CATALOG, "url", "site", "title"),
    *_columns(DOCUMENTS, "text"),
    _KEY,
    *_columns(
        CATALOG, *(name for name in CATALOG.names if name not in _PLACED_APART and not name.startswith("passage_"))
    ),
    *_columns(DOCUMENTS, "headings", "author", "media", "length", "unread"),
    *_columns(TOKENS, "keywords", "abstract"),
)

VIEWS = {
    "fetches": FETCHES,
    "pages": PAGES,
    "passages": table(
        "One row for each problem, slide, page or section of each indexed page.",
        _URL,
        ("number", pa.int32(), "Its order in the document, from 1."),
        ("type", TEXT, "problem, slide, page or section."),
        ("label", TEXT, "The number that the document shows."),
        ("page", pa.int32(), "The page, slide or sheet on which it starts."),
        ("text", TEXT, "Its text. A problem's has the text that it shares with others, and its answer."),
        ("answer", TEXT, "A problem's answer alone, wherever in the document it stands, or else another file's."),
        ("course", TEXT, "The course of its chapter."),
        ("chapter", TEXT, "Its best chapter, or null."),
        ("section", TEXT, "Its section of that chapter, or null."),
        ("chapters", TEXTS, "Its best chapter and any others, as COURSE/CHAPTER."),
        ("id", TEXT, "Names the passage through rebuilds, renames and edits elsewhere in its file."),
        ("stem", TEXT, "Its text without the answer."),
        *FACTS,
        ("has_answer", pa.bool_(), "Whether it has an answer, of its own or from another file."),
        ("answer_url", TEXT, "The file that the answer is from, if that is another."),
        ("heading", TEXT, "The headings of a problem's sections, with their instructions."),
        ("subject", TEXT, "Its subject, such as 物理, or null. It needs no course."),
    ),
    "mismatches": table(
        "One row for each place where an indexed paper's cut disagrees with its own count, or skips a number.",
        _URL,
        *_MISMATCH,
    ),
    "links": table(
        "One row for each link of each page, whether or not its target was fetched.",
        ("source", TEXT, "The page that links."),
        ("target", TEXT, "The address linked to or, if that redirects, where it leads."),
        ("anchor", TEXT, "The link's text."),
    ),
    "labels": table(
        "One row for each leading chapter of each indexed page, with the evidence.",
        _URL,
        ("course", TEXT, "The chapter's course."),
        ("chapter", TEXT, "The chapter."),
        ("score", pa.float32(), "The classifier's vote, averaged over the passages; 1 for a correction."),
        ("accepted", pa.bool_(), "Whether the page is filed there."),
        ("rank", pa.int64(), "1 for the classifier's best; 0 for a correction."),
        ("corrected", pa.bool_(), "Whether this row comes from corrections.csv."),
        ("nearest", _NEAREST, "The nearest samples of that chapter."),
    ),
    "terms": table(
        "The inverted index's words.",
        ("term", TEXT, "The word, folded and stemmed."),
        ("document_frequency", pa.int64(), "The indexed pages that hold it."),
        ("count", pa.int64(), "Its occurrences in them."),
    ),
    "postings": table(
        "One row for each word of each field of each indexed page.",
        ("term", TEXT, "The word, folded and stemmed."),
        _URL,
        ("field", TEXT, "title, headings, body or captions."),
        ("count", pa.int64(), "Its occurrences there."),
        ("positions", pa.list_(pa.int64()), "Its places among the field's words, from 0."),
    ),
    "frontier": FRONTIER,
    "sites": SITES,
    "unreached": UNREACHED,
    "runs": RUNS,
    "queries": QUERIES,
    "access_log": ACCESS_LOG,
    "amendments": AMENDMENTS,
    "worksheets": WORKSHEETS,
}
