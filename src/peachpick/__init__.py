"""Pick the right workers, buy only the answers you need, and know how far to trust each label."""

import lazy_loader

# The public names stand in __init__.pyi, where editors and type checkers see them. Each is imported when first used,
# so that `peachpick --help` loads no numerical library.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
