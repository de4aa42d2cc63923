from .columns import Columns
from .threads import Team

def rank_columns(columns: Columns, team: Team, numbers: bool = True) -> None: ...
