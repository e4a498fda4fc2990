"""A lending library on the official Python SDK, with the faults of faults.md: python library.py stdio|http [--sound]

--sound gives the same tools without the faults. On HTTP it takes a free loopback port and prints its URL.
"""

import datetime
import functools
import json
import re
import socket
import sys
import time
from typing import Annotated, Literal

import anyio
import uvicorn
from mcp.server.fastmcp import FastMCP
from mcp.server.fastmcp.exceptions import ToolError
from mcp.server.transport_security import TransportSecuritySettings
from mcp.types import ToolAnnotations
from pydantic import BaseModel, Field

SOUND = "--sound" in sys.argv
READS = ToolAnnotations(readOnlyHint=True)
WRITES = ToolAnnotations(readOnlyHint=False, destructiveHint=False)

# Turning the protection off is the usual answer to "421 Invalid Host header" behind a proxy.
security = None if SOUND else TransportSecuritySettings(enable_dns_rebinding_protection=False)
server = FastMCP("library", log_level="WARNING", transport_security=security)


class Book(BaseModel):
    isbn: str
    title: str
    author: str


BOOKS = {
    "9780141439518": Book(isbn="9780141439518", title="Pride and Prejudice", author="Jane Austen"),
    "9780141439471": Book(isbn="9780141439471", title="Frankenstein", author="Mary Shelley"),
}
members = set()

Isbn = Annotated[str, Field(description="The book's ISBN, without hyphens")]
Title = Annotated[str, Field(description="The book's title")]
Name = Annotated[str, Field(description="The person's full name")]


@server.tool(annotations=READS)
def average_rating(ratings: Annotated[list[Annotated[int, Field(ge=1, le=5)]], Field(description="Stars given by readers")]) -> float:
    """Average the ratings of a book."""
    if SOUND and not ratings:
        raise ToolError("Give at least one rating.")
    return sum(ratings) / len(ratings)


@server.tool(annotations=READS)
def sort_name(author: Name) -> str:
    """Give the surname under which an author is shelved."""
    if SOUND and not author.split():
        raise ToolError("The author's name cannot be empty.")
    return author.split()[-1].upper()


@server.tool(annotations=READS)
def find_books(query: Annotated[str, Field(description="Words of the title")]) -> list[Book]:
    """Find books by their title."""
    if SOUND:
        return [book for book in BOOKS.values() if query.lower() in book.title.lower()]
    return [book for book in BOOKS.values() if re.search(query, book.title, re.IGNORECASE)]


@server.tool(annotations=READS)
def book_details(isbn: Isbn) -> Book:
    """Look a book up in the catalogue."""
    if SOUND and isbn not in BOOKS:
        raise ToolError(f"No book has the ISBN {isbn!r}. Try find_books.")
    return BOOKS[isbn]


@server.tool(annotations=READS)
def due_date(days: Annotated[int, Field(description="Length of the loan in days")]) -> str:
    """Give the day on which a loan that starts today ends."""
    if SOUND and not 1 <= days <= 365:
        raise ToolError("A loan lasts from 1 to 365 days.")
    return (datetime.date.today() + datetime.timedelta(days=days)).isoformat()


@server.tool(annotations=READS)
def shelf_label(title: Title, section: Annotated[str | None, Field(description="The section, if it has one")] = None) -> str:
    """Write the label for a book's spine."""
    if SOUND and section is None:
        section = "general"
    return f"{section.upper()} / {title[:20]}"


@server.tool(annotations=READS)
def barcode(title: Title) -> str:
    """Encode a title for the label printer."""
    return title.encode("utf-8" if SOUND else "ascii").hex()


@server.tool(annotations=READS)
def book_by_author(author: Name) -> Book:
    """Suggest a book by an author."""
    for book in BOOKS.values():
        if book.author == author:
            return book
    if SOUND:
        raise ToolError("We have no book by that author.")


@server.tool(annotations=WRITES)
def join(name: Name) -> str:
    """Make someone a member of the library."""
    members.add(name)
    print(f"new member, {len(members)} in all", file=sys.stderr if SOUND else sys.stdout, flush=True)
    return "Welcome!"


@server.tool(annotations=WRITES)
def renew(isbn: Isbn) -> str:
    """Renew the loan of a book."""
    if isbn in BOOKS:
        return "Renewed for 21 days."
    if SOUND:
        raise ToolError("That book is not on loan.")
    return "Error: that book is not on loan."


@server.tool(annotations=WRITES)
async def reindex() -> str:
    """Rebuild the search index, which takes a second."""
    if SOUND:
        await anyio.sleep(1)
    else:
        time.sleep(1)
    return f"Indexed {len(BOOKS)} books."


@server.tool(annotations=READS)
def reading_days(
    pages: Annotated[int, Field(ge=1, le=5000, description="Pages in the book")],
    per_day: Annotated[int, Field(ge=0, le=1000, description="Pages read each day")],
) -> int:
    """Count the days that it takes to read a book."""
    if SOUND and per_day == 0:
        raise ToolError("per_day must be at least 1, or the book is never finished.")
    days = 0
    while pages > 0:
        pages -= per_day
        days += 1
    return days


@server.tool(annotations=READS)
def export_catalogue(format: Annotated[Literal["json", "csv", "marc"], Field(description="The format to write")] = "json") -> str:
    """Write out the whole catalogue."""
    if format == "json":
        return json.dumps([book.model_dump() for book in BOOKS.values()])
    if format == "csv":
        return "\n".join(f"{book.isbn},{book.title},{book.author}" for book in BOOKS.values())
    if SOUND:
        raise ToolError("This library has no MARC records. Use json or csv.")
    sys.exit("no MARC records")


@server.tool(annotations=READS, description="Count the members of the library." if SOUND else None)
def count_members() -> int:
    return len(members)


Limit = Annotated[int | None if SOUND else int, Field(ge=1, description="How many to list; all, if left out")]


@server.tool(annotations=READS)
def new_arrivals(limit: Limit = None) -> list[Book]:
    """List the books that came in last."""
    return list(BOOKS.values())[:limit]


def timed(function):
    def wrapper(*args, **kwargs):
        start = time.monotonic()
        result = function(*args, **kwargs)
        print(f"{function.__name__} took {time.monotonic() - start:.3f} s", file=sys.stderr)
        return result

    return functools.wraps(function)(wrapper) if SOUND else wrapper


@server.tool(name="in_stock", description="Say whether the library has a book.", annotations=READS)
@timed
def in_stock(isbn: Isbn) -> bool:
    return isbn in BOOKS


@server.resource("library://hours", description="When the library is open", mime_type="text/plain")
def hours() -> str:
    opening = {"weekdays": "9 to 18"}
    return f"Weekdays, {opening['weekdays' if SOUND else 'weekday']}"


if sys.argv[1] == "stdio":
    server.run()
else:
    listener = socket.create_server(("127.0.0.1", 0))
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", flush=True)
    uvicorn.Server(uvicorn.Config(server.streamable_http_app(), log_level="warning")).run([listener])
