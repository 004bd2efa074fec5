"""Working a page as a user would."""

from playwright.sync_api import expect

expect.set_options(timeout=20_000)


def press(page, name, role="button"):
    """By keyboard."""
    page.get_by_role(role, name=name, exact=True).press("Enter")
