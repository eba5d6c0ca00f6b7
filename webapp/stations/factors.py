"""Choose what a door asks for besides the wrist."""

from webapp.audit import trail
from webapp.audit.models import Action
from webapp.core.database import write_transaction
from webapp.core.errors import Refusal
from webapp.stations.models import Station


@write_transaction()
def change_factors(*, station: Station, asks_for: str, actor: trail.AuditActor) -> None:
    station.refresh_from_db(fields=["asks_for"])
    if asks_for == station.asks_for:
        return
    if asks_for == Station.Factors.INHERITED:
        raise Refusal("invalid", "Only an upgrade sets this. Choose the wrist alone instead.")
    before, station.asks_for = {"asks_for": station.asks_for}, asks_for
    station.save(update_fields=["asks_for"])
    trail.record(actor, Action.FACTORS_CHANGED, station, asks_for=asks_for, before=before)


def doors_left_open_to_prints() -> list[Station]:
    """The doors that a print may open, although no admin has chosen that."""
    inherited = Station.objects.in_use().filter(asks_for=Station.Factors.INHERITED)
    return [station for station in inherited if station.is_open_to_prints]
