"""The parameters of a search, as the page and the API take them."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import BaseModel, Field, create_model, field_validator

from kesou.search.query import MAX_QUERY_LENGTH, read_date
from kesou.transforms.index.facets import DATE_FILTERS, FILTERS

MAX_LIMIT = 100
MAX_OFFSET = 100_000
PAGE_SIZE = 10

Sort = Literal["relevance", "date", "authority"]
Unit = Literal["document", "passage", "problem"]
Value = Annotated[str, Field(max_length=1000)]
Number = Annotated[int, Field(ge=1)]


if TYPE_CHECKING:
    _Filters = BaseModel
else:
    _Filters = create_model("Filters", **{name: (Value, Field("", description=text)) for name, text in FILTERS.items()})


class Criteria(_Filters):
    q: str = Field("", max_length=MAX_QUERY_LENGTH, description="The query. Without one, the filters alone choose.")

    @field_validator(*DATE_FILTERS)
    @classmethod
    def _is_date(cls, text: str) -> str:
        if text and not read_date(text):
            raise ValueError("write the date as 2024, 2024-09 or 2024-09-01")
        return text

    def filters(self) -> dict[str, Any]:
        return {name: value for name in FILTERS if (value := getattr(self, name))}

    def as_query(self) -> str:
        """The text with its filters as operators, so that the log does not blame the words for a narrow filter."""
        return " ".join([*self.q.split(), *(f'{name}:"{value}"' for name, value in self.filters().items())])


class ApiSearch(Criteria):
    sort: Sort = "relevance"
    unit: Unit = Field("document", description="A hit for each document, passage or distinct problem.")
    limit: int = Field(PAGE_SIZE, ge=0, le=MAX_LIMIT)
    offset: int = Field(0, ge=0, le=MAX_OFFSET)
    facets: bool = Field(False, description="Count the results by course, chapter, kind and so on.")
    explain: bool = Field(False, description="Give the parts of each score.")


class PageSearch(Criteria):
    q: str = ""  # the page searches with the start of a long paste, and says so
    sort: Sort = "relevance"
    unit: Unit = "document"
    page: int = Field(1, ge=1, le=MAX_OFFSET // PAGE_SIZE)
    new_to: Value = ""  # a class, which must not have had the problems

    def changed(self, **changes: object) -> "PageSearch":
        """From the first page, unless the changes name another."""
        return self.model_copy(update={"page": 1} | changes)

    def options(self) -> dict[str, Any]:
        """All that is not a default, but for the text."""
        return self.model_dump(exclude={"q"}, exclude_defaults=True)


class Click(Criteria):
    url: str = Field(description="The result that was opened. It must be in the library.")
    rank: int = Field(ge=1, le=MAX_OFFSET + MAX_LIMIT, description="Its place in the results, from 1.")
