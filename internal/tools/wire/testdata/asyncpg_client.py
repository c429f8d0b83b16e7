"""Uses asyncpg and its pool on their defaults. The argument is the socket's directory."""

import asyncio
import sys
from datetime import datetime, timezone
from decimal import Decimal

import asyncpg  # type: ignore[import]

ROW = (1, "it's é", Decimal("12.30"), datetime(2026, 1, 2, 3, 4, 5, 6, timezone.utc))


def expect(got: object, want: object) -> None:
    if got != want:
        raise AssertionError(f"got {got!r}, want {want!r}")


async def main() -> None:
    async with asyncpg.create_pool(
        host=sys.argv[1],
        port=5432,
        user="u",
        min_size=1,
        max_size=1,
        server_settings={"TimeZone": "Asia/Tokyo"},
    ) as pool:
        # Each call takes the one connection, and resets it afterwards.
        await pool.execute(
            "CREATE TABLE every (a int, b text, c numeric, d timestamptz)"
        )
        await pool.execute("INSERT INTO every VALUES ($1, $2, $3, $4)", *ROW)
        expect([tuple(row) for row in await pool.fetch("TABLE every")], [ROW])
        await pool.execute("SET TimeZone = 'Europe/Paris'")
        expect(await pool.fetchval("SHOW TimeZone"), "Asia/Tokyo")

        await pool.executemany("INSERT INTO t VALUES ($1)", [(i,) for i in range(1000)])
        async with pool.acquire() as conn, conn.transaction():
            await conn.copy_records_to_table(
                "t", records=[(i,) for i in range(1000, 2000)]
            )
            rows = conn.cursor("TABLE t", prefetch=300)
            expect([row["a"] async for row in rows], list(range(2000)))

        try:
            await pool.execute("INSERT INTO t VALUES ($1)", 0)
            raise AssertionError("a duplicate key went in")
        except asyncpg.UniqueViolationError as error:
            expect(error.constraint_name, "t_pkey")


asyncio.run(main())
