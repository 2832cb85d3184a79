"""The app's menus, in a browser."""

from app import MENUS


def in_menu(page, name):
    """Open the menu that holds the page of this name, and give its link."""
    [(question, title)] = [(question, menu[name]) for question, menu in MENUS.items() if name in menu]
    if question:
        page.get_by_test_id("stTopNavSection").filter(has_text=question).click()
    return page.get_by_role("menuitem" if question else "link", name=title)
