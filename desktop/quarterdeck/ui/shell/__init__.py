"""What every page shares: the workspace, the base of a page, and the menus and dialogs that several of them open."""
