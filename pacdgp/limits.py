"""Sizes past which the package refuses at once, rather than run out of memory later."""

from ._checks import InputError, whole_number

MOST_FILE_BYTES = 512 * 2**20
MOST_ROWS = 3_000_000  # of a text file or a sheet
MOST_STATES = 1_000_000
MOST_DENSE_STATES = 20_000
MOST_FEATURES = 2_000
MOST_LAYERS = 20
MOST_COLUMNS = 2_000  # that one layer reads: channels times horizon
MOST_STATE_NUMBERS = 200_000_000


def check_bytes(subject: str, size: int, times: int = 1) -> None:
    if size > (limit := times * MOST_FILE_BYTES):
        raise InputError(f"{subject} more than {limit // 2**20:,} MB, which is the limit.")


def check_states(states: int, features: int, columns: int, layers: int) -> None:
    whole_number("The number of states", states, maximum=MOST_STATES)
    whole_number("The number of columns that a layer reads", columns, maximum=MOST_COLUMNS)
    numbers = states * (features * (layers + 1) + columns)
    whole_number("states × (features of all layers + columns)", numbers, maximum=MOST_STATE_NUMBERS)
