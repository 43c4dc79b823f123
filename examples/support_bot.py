"""A support bot that remembers each customer apart. Run it with a bot's key in MEMHOLD_TOKEN.

`answer` stands where your call to a language model goes, so that this runs without one.
"""

from memhold import Client


def answer(message: str, remembered: list[str]) -> str:
    return f"You told me before: {remembered[0]}" if remembered else "Thanks, I have noted that."


def handle(memory: Client, customer: str, ticket: int, message: str) -> str:
    theirs = memory.for_user(customer)
    found = theirs.search(message, limit=3)
    reply = answer(message, [hit.snippet for hit in found.results if hit.on_topic])
    if not message.endswith("?"):
        theirs.save(message, metadata={"ticket": ticket})
    return reply


with Client() as memory:
    for customer, ticket, message in [
        ("auth0|AbC", 1, "Please deliver my parcels to the neighbour at number 12."),
        ("auth0|abc", 2, "Where do you deliver my parcels?"),
        ("auth0|AbC", 3, "Where do you deliver my parcels?"),
    ]:
        print(f"{customer}: {message}\n  bot: {handle(memory, customer, ticket, message)}")

    customer_memory = memory.for_user("auth0|AbC")

    # The customer's browser gets a token for their memories alone, and never the bot's key.
    token = customer_memory.mint_token(expires_in=300, read_only=True).token
    with Client(memory.connection.url, token) as browser:
        print("In their browser:", [entry.snippet for entry in browser.iter_timeline()])

    # They ask for a copy of their data, and then to be forgotten.
    print("Exported:", [entry.metadata for entry in customer_memory.export()])
    print("Erased:", customer_memory.erase_all().erased)
