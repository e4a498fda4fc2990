"""A FastMCP server. `fastmcp run` serves it on stdio; run as a program, it serves HTTP on loopback and prints its URL."""

import socket
from typing import Literal

import uvicorn
from fastmcp import Context, FastMCP
from fastmcp.exceptions import ToolError
from pydantic import BaseModel

mcp = FastMCP("kitchen")


class Address(BaseModel):
    city: str
    postcode: str


class Order(BaseModel):
    dishes: list[str]
    address: Address | None
    size: Literal["small", "large"]
    tip: float | None
    note: str | None
    rush: bool


@mcp.tool
def order(
    dishes: list[str],
    address: Address | None = None,
    size: Literal["small", "large"] = "small",
    tip: float | None = None,
    note: str | None = None,
    rush: bool = False,
) -> Order:
    """Returns the order as it was understood."""
    return Order(dishes=dishes, address=address, size=size, tip=tip, note=note, rush=rush)


@mcp.tool
def total(prices: dict[str, int]) -> int:
    """Adds up the prices."""
    return sum(prices.values())


@mcp.tool
def burn() -> str:
    """Always fails."""
    raise ToolError("the toast is burnt")


@mcp.tool
async def seat(ctx: Context) -> str:
    """Asks how many are coming."""
    answer = await ctx.elicit("How many guests?", response_type=int)
    return f"a table for {answer.data}"


@mcp.resource("menu://{day}")
def menu(day: str) -> str:
    return f"soup on {day}"


@mcp.prompt
def review(dish: str) -> str:
    return f"Review the {dish}."


if __name__ == "__main__":
    listener = socket.create_server(("127.0.0.1", 0))
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", flush=True)
    uvicorn.Server(uvicorn.Config(mcp.http_app(), log_level="warning")).run([listener])
