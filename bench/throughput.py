"""Requests per second on all cores: rasterd over HTTP, beside its CPU peers."""

import statistics
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from multiprocessing.pool import AsyncResult

from bench import fairness, machine, peers, quality, report, traffic, turns
from bench.rig import Rig
from bench.workloads import P3, P3_TARGET, PHONE, Workload

WARM_UP = 0.3  # Seconds of load before the timing starts.
STAGES = ["receive", "fetch", "queue", "upload", "decode", "kernel", "download", "encode", "total"]
COST_COLUMNS = ["p50 ms", "p99 ms", "CPU ms"]
CONTEST_COLUMNS = ["Workload", "rasterd", "Peer", "Its rate", "Multiple", "Target", *COST_COLUMNS]


@dataclass
class Prepared:
    workload: Workload
    exchanges: list[traffic.Exchange]
    scores: list[dict[str, list[quality.Score]]]


@dataclass
class Load:
    name: str
    exchanges: list[traffic.Exchange]
    connections: int
    images: int = 1  # In each request. Rates and CPU times are those of an image.


@dataclass
class Run:
    load: Load
    outcome: traffic.Outcome
    watch: machine.Watch

    @property
    def rate(self) -> float:
        return self.load.images * self.outcome.steady_rate(self.load.connections, WARM_UP)

    @property
    def cpu_ms(self) -> float:
        return 1e3 * self.watch.cpu_seconds / len(self.outcome.requests) / self.load.images

    @property
    def gpu_busy(self) -> str:
        return f"{statistics.median(sample.gpu_busy for sample in self.watch.samples):.0%}"

    def costs(self) -> list[float]:
        """The cells of COST_COLUMNS."""
        return [*report.percentiles(self.outcome.latencies_ms(WARM_UP)), self.cpu_ms]


@dataclass
class Rival:
    name: str
    time_once: Callable[[], float]  # Gives its rate.
    trials: dict[str, peers.Timing] = field(default_factory=dict)  # Of those it was picked from.


@dataclass
class Contest:
    """rasterd's runs, and those that its rival made in turns with them."""

    run: Run  # The one with the median rate.
    rates: list[float]
    rival: str
    rival_rates: list[float]

    def cells(self, target: float | None) -> list[object]:
        """Those of CONTEST_COLUMNS."""
        rate = f"**{statistics.median(self.rates):,.0f}**"
        if not self.rival_rates:
            return [self.run.load.name, rate, self.rival, "", "", "", *self.run.costs()]
        return [
            *(self.run.load.name, rate, self.rival, f"{statistics.median(self.rival_rates):,.0f}"),
            *report.against(turns.multiples(self.rates, self.rival_rates), target),
            *self.run.costs(),
        ]


def start_scoring(
    rig: Rig, workload: Workload, exchanges: list[traffic.Exchange]
) -> AsyncResult[list[dict[str, list[quality.Score]]]]:
    jobs = [
        (workload.reference, case, exchange.expected, workload.peers)
        for case, exchange in zip(rig.cases(workload), exchanges, strict=True)
    ]
    return rig.pool.starmap_async(quality.score_case, jobs, chunksize=1)


def prepare(rig: Rig) -> list[Prepared]:
    """Gets and scores each reply. All are scored at once, before anything is timed."""
    pending = []
    for workload in rig.workloads:
        with rig.attempt(workload.name, 30):
            exchanges = rig.exchanges(workload)
            pending.append((workload, exchanges, start_scoring(rig, workload, exchanges)))
    prepared = []
    for workload, exchanges, scoring in pending:
        with rig.attempt(workload.name, 20 * len(exchanges)):
            prepared.append(Prepared(workload, exchanges, scoring.get()))
    return prepared


def contenders(rig: Rig, workload: Workload, exchanges: list[traffic.Exchange]) -> list[str]:
    ours = [file for exchange in exchanges for file in exchange.expected]
    return rig.pool.apply(fairness.contenders, (workload.peers, rig.cases(workload), ours))


def fastest_peer(rig: Rig, workload: Workload, exchanges: list[traffic.Exchange]) -> Rival | None:
    """Each has a short trial. The fastest has another, pinned to cores, and goes the better way."""
    if rig.options.no_peers:
        return None

    def timing(name: str, share: float, pinned: bool) -> peers.Timing:
        peer, seconds = workload.peers[name], share * rig.options.seconds
        return peers.measure(peer, rig.cases(workload), rig.pool, seconds, pinned=pinned)

    trials = {name: timing(name, 1 / 4, False) for name in contenders(rig, workload, exchanges)}
    name = max(trials, key=lambda name: trials[name].rate)
    pinned = timing(name, 1 / 4, True).rate > trials[name].rate
    return Rival(name, lambda: timing(name, 1, pinned).rate, trials)


def time_once(rig: Rig, load: Load) -> Run:
    seconds = WARM_UP + rig.options.seconds
    with rig.watch() as watch:
        outcome = rig.send(load.exchanges, connections=load.connections, seconds=seconds)
    rig.check(load.name, outcome)
    return Run(load, outcome, watch)


def contest(rig: Rig, load: Load, rival: Rival | None) -> Contest:
    runs: list[Run] = []

    def ours() -> float:
        runs.append(time_once(rig, load))
        return runs[-1].rate

    sides = {"ours": ours} | ({"theirs": rival.time_once} if rival else {})
    rates = turns.take_turns(sides, rig.options.runs)
    median = sorted(runs, key=lambda run: run.rate)[len(runs) // 2]
    return Contest(median, rates["ours"], rival.name if rival else "", rates.get("theirs", []))


def measure(rig: Rig, prepared: Prepared, connections: int, rival: Rival | None) -> Run:
    """Times rasterd and its rival, and prints their row."""
    workload = prepared.workload
    name = workload.name if len(rig.options.connections) == 1 else f"{workload.name}/{connections}"
    result = contest(rig, Load(name, prepared.exchanges, connections), rival)
    peer = result.rival or next(iter(workload.peers))
    comparison = quality.compare(prepared.scores, peer)
    if not comparison.holds:
        rig.fail(name, "the quality rule does not hold")

    outcome, watch = result.run.outcome, result.run.watch
    report.row(
        *replace(result, rival=peer).cells(workload.target if rig.has_gpu else workload.cpu_target),
        f"{watch.peak_host_mib:,.0f}",
        f"{watch.peak_gpu_mib:,.0f}",
        *comparison.cells(),
        f"{outcome.verdicts()['right']:,} of {len(outcome.requests):,}",
    )
    return result.run


def time_on_few_cores(rig: Rig, runs: list[Run]) -> None:
    """The same loads again, on as many cores as a rented GPU comes with. The clients keep all."""
    cores = rig.options.few_cores
    if not runs or not 0 < cores < (rig.options.cores or machine.CORES):
        return
    title = f"Images per second, with the daemon held to {cores} cores"
    report.table(title, "Workload", "Rate", *COST_COLUMNS)
    with rig.attempt(f"{cores} cores", rig.limit(len(runs))):
        rig.hold_daemon_to(cores)
        for load in (run.load for run in runs):
            result = contest(rig, load, None)
            report.row(load.name, report.spread(result.rates), *result.run.costs())
    rig.stop_daemon()


def distinct(values: Iterable[str]) -> str:
    return "+".join(sorted(set(values)))


def report_stages(runs: list[Run]) -> None:
    columns = ["Device, decoder, encoder", *STAGES, "Client CPU", "Cores busy", "GPU busy"]
    report.table("Where the time goes: mean milliseconds under that load", "Workload", *columns)
    for run in runs:
        metas = run.outcome.metadata()
        path = [
            distinct(meta["device"] for meta in metas),
            distinct(meta["input"]["decoder"] for meta in metas),
            distinct(output["encoder"] for meta in metas for output in meta["outputs"]),
        ]
        report.row(
            run.load.name,
            ", ".join(path),
            *(statistics.fmean(meta["timing_ms"][stage] for meta in metas) for stage in STAGES),
            1e3 * run.outcome.cpu_seconds / len(run.outcome.requests),
            f"{run.watch.cores_busy:.1f}",
            run.gpu_busy,
        )


def report_peers(rivals: dict[str, Rival]) -> None:
    report.table("The CPU peers, in their trials", "Workload", "Peer", "Images/s", *COST_COLUMNS)
    for workload, rival in rivals.items():
        for peer, timing in rival.trials.items():
            latencies = report.percentiles(timing.latencies_ms)
            report.row(workload, peer, f"{timing.rate:,.0f}", *latencies, timing.cpu_ms)


def begin_table(rig: Rig) -> None:
    report.table(
        f"Requests per second, with {' or '.join(map(str, rig.options.connections))} connections",
        *(*CONTEST_COLUMNS, "Host MiB", "GPU MiB", "dB (worst)", "Size (worst)", "Replies right"),
    )


def run(rig: Rig) -> None:
    all_prepared = prepare(rig)
    begin_table(rig)
    runs, rivals = [], {}
    for prepared in all_prepared:
        name = prepared.workload.name
        with rig.attempt(name, rig.limit(2 + 2 * len(rig.options.connections))):
            if rival := fastest_peer(rig, prepared.workload, prepared.exchanges):
                rivals[name] = rival
            runs += [measure(rig, prepared, count, rival) for count in rig.options.connections]

    rates = {run.load.name: run.rate for run in runs}
    if P3.name in rates and PHONE.name in rates:
        multiple, target = report.against([rates[P3.name] / rates[PHONE.name]], P3_TARGET)
        report.paragraph(f"Display P3 runs at {multiple} the rate of untagged: target {target}.")
    with rig.attempt("stages", 30):
        report_stages(runs)
    if rivals:
        report_peers(rivals)
    time_on_few_cores(rig, runs)
