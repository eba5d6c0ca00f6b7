"""Prometheus metrics. They come from the database, so every web process gives the same ones."""

from collections.abc import Iterator

from prometheus_client import CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from webapp.attempts.models import Attempt, Decision
from webapp.core import jobs
from webapp.enrolments.damage import damaged_enrolments
from webapp.enrolments.models import Enrolment
from webapp.enrolments.rebuilding import enrolments_to_rebuild
from webapp.notifications.models import Delivery
from webapp.reports.figures import decision_milliseconds
from webapp.stations.models import Station


class _SiteCollector(Collector):
    def collect(self) -> Iterator[Metric]:
        attempts = CounterMetricFamily("carpus_attempts", "Decided attempts.", labels=["decision"])
        for decision in Decision.values:
            attempts.add_metric([decision], Attempt.objects.filter(decision=decision).count())
        yield attempts
        seconds = GaugeMetricFamily(
            "carpus_decision_seconds", "Time to decide the latest attempts.", labels=["statistic"]
        )
        for statistic, milliseconds in (decision_milliseconds() or {}).items():
            seconds.add_metric([statistic], milliseconds / 1000)
        yield seconds
        online = GaugeMetricFamily(
            "carpus_station_working", "1 if online and without a fault.", labels=["station"]
        )
        for station in Station.objects.exclude(credential_digest=""):
            online.add_metric([str(station.pk)], station.is_healthy)
        yield online
        waiting = Delivery.objects.filter(state=Delivery.State.WAITING)
        for name, about, rows in (
            ("attempts_undecided", "Attempts that wait for a worker.", jobs.unfinished(Attempt)),
            ("enrolments", "Active enrolments.", Enrolment.objects.active()),
            ("enrolments_to_rebuild", "Enrolments of another model.", enrolments_to_rebuild()),
            ("enrolments_damaged", "Enrolments that do not open.", damaged_enrolments()),
            ("webhook_deliveries_waiting", "Deliveries that will be tried again.", waiting),
        ):
            yield GaugeMetricFamily(f"carpus_{name}", about, rows.count())


def exposition() -> bytes:
    registry = CollectorRegistry()
    registry.register(_SiteCollector())
    ProcessCollector(registry=registry)
    return generate_latest(registry)
