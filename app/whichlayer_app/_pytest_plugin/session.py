"""A test for each case. The cases that pytest selected make one run."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import pytest

from whichlayer_app._exits import ExitGuard
from whichlayer_app._reports import CaseResult, case_results, harmless, with_findings
from whichlayer_collector._store import Store, StoreError
from whichlayer_evaluators import Case, InputError
from whichlayer_evaluators._cases import read_cases
from whichlayer_evaluators._decisions.gates import (
    Finding,
    Gate,
    State,
    await_verdict,
    keep_verdict,
    standing_findings,
)
from whichlayer_evaluators._evaluation import RunOptions, Target, make_run, overridden
from whichlayer_evaluators._evaluation.sources import TargetSource
from whichlayer_evaluators._model import counted, is_self_labelled
from whichlayer_evaluators._runs import Run
from whichlayer_evaluators._runs.scores import Scores
from whichlayer_evaluators._settings import golden_of, load_settings

_NAME = "whichlayer"
_RUN_NAME = "pytest"
_UNREVIEWED = "labelled with what the agent did. Correct each, and set its reviewed to yes."


class CaseTests:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._results: dict[str, CaseResult] = {}
        self._problem: str | None = None
        self._run: str | None = None
        try:
            self._read_options()
        except InputError as error:
            raise pytest.UsageError(f"whichlayer: {harmless(str(error))}") from None

    def _read_options(self) -> None:
        option = self._config.getoption
        self._settings = settings = overridden(load_settings(), trials=option("whichlayer_trials"))
        self._target = Target.find(option("whichlayer"), settings)
        self._need = settings.trials if (need := option("whichlayer_need")) is None else need
        if not 1 <= self._need <= settings.trials:
            raise InputError(f"--whichlayer-need runs from 1 to the trials, {settings.trials}.")
        given = option("whichlayer_cases")
        golden = golden_of(settings) if given is None else read_cases(given)
        if golden is None:
            raise InputError("no golden set. Give --whichlayer-cases=FILE.")
        self.golden = golden
        self.cases = [case for case in golden.cases if not is_self_labelled(case)]
        if not self.cases:
            raise InputError(f"every case is {_UNREVIEWED}")

    def pytest_report_header(self) -> list[str]:
        warnings = list(self.golden.warnings)
        if left_out := len(self.golden.cases) - len(self.cases):
            warnings.append(f"left out {counted(left_out, 'case')}, {_UNREVIEWED}")
        return [f"whichlayer: warning: {harmless(warning)}" for warning in warnings]

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        report = yield
        if isinstance(collector, pytest.Session) and report.passed:
            report.result.append(_Cases.from_parent(collector, name=_NAME, nodeid=_NAME, own=self))
        return report

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        for result in self._results.values():
            if result.flaky:
                terminalreporter.write_line(f"{_NAME}: {harmless(result.id)}: {result.headline}")
        if self._run:
            terminalreporter.write_line(f"The layers, in full: whichlayer report {self._run}")

    def result_of(self, item: "_CaseTest") -> CaseResult:
        if item.case.id not in self._results and self._problem is None:
            # Each xdist worker collects every test, and learns of its own one at a time.
            items = [item] if hasattr(self._config, "workerinput") else item.session.items
            try:
                self._evaluate([each.case for each in items if isinstance(each, _CaseTest)])
            except (InputError, StoreError) as error:
                self._problem = harmless(str(error))
            except Exception as error:
                self._problem = f"the run stopped with {error!r}"
                raise
        if self._problem is not None:
            pytest.fail(f"whichlayer: {self._problem}", pytrace=False)
        return self._results[item.case.id]

    def _evaluate(self, cases: Sequence[Case]) -> None:
        with closing(Store.open()) as store:
            store.starts.mark(_RUN_NAME)
            options = RunOptions(
                settings=self._settings, store=store, name=_RUN_NAME, on_start=await_verdict
            )
            guard = ExitGuard()
            try:
                run = make_run(TargetSource(self._target, read_cases(cases)), options)
            finally:
                guard.remove()
            self._run = run.id
            self._results |= {result.id: result for result in self._judge(run)}

    def _judge(self, run: Run) -> list[CaseResult]:
        """By each case's trials, and by what every gate requires. The run keeps the verdict."""
        scenarios = tuple({case.scenario for case in self.golden.cases if case.scenario})
        scores = replace(Scores.of(run), all_scenarios=scenarios)
        findings = list(standing_findings(scores, self._settings.gate))
        clean = self._config.getoption("whichlayer_clean")
        results = list(case_results(run, self._need / self._settings.trials, clean=clean))
        tests = (Finding(f"case {r.id}", r.state, r.headline, r.cause) for r in results)
        keep_verdict(run, Gate(run.name, None, (*findings, *tests)))
        return [with_findings(result, findings) for result in results]


class _Cases(pytest.Collector):
    def __init__(self, *, own: CaseTests, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._own = own

    def collect(self) -> Iterator["_CaseTest"]:
        for case in self._own.cases:
            name = harmless(case.id).replace("\n", "\\n")
            yield _CaseTest.from_parent(self, name=name, own=self._own, case=case)


class _CaseTest(pytest.Item):
    def __init__(self, *, own: CaseTests, case: Case, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._own, self.case = own, case
        if case.scenario:
            self.extra_keyword_matches.add(case.scenario)

    def setup(self) -> None:
        """A failure here is an error to pytest: not green, and not the agent's fault."""
        self._result = self._own.result_of(self)
        if self._result.state is State.CANNOT_TELL:
            pytest.fail(self._result.diagnosis, pytrace=False)

    def runtest(self) -> None:
        if self._result.flaky:
            self.user_properties.append(("flaky", self._result.headline))
        if self._result.state is not State.PASSED:
            pytest.fail(self._result.diagnosis, pytrace=False)

    def reportinfo(self) -> tuple[Path, None, str]:
        return self.path, None, f"case {self.name}"
