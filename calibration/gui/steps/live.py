"""Step 7: the live display, on cues of the unseen classes or on outside markers."""

from bci_zs.display.live import LiveView
from bci_zs.display.parts import button, choice, column, offer
from bci_zs.display.state import LiveState
from calibration.gui.flow import Flow
from calibration.gui.link import Phase
from calibration.gui.steps.markers import from_option, marker_options, to_option
from calibration.gui.steps.page import Page


class LivePage(Page):
    name = "Go live"

    def __init__(self, flow: Flow) -> None:
        super().__init__(flow)
        self.chosen: str | None = None
        self.idle = LiveState()
        self.view = LiveView(flow.change_candidates)
        self.source = choice(lambda option: setattr(self, "chosen", option))
        self.source.setAccessibleName("Trials")
        self.source.setMinimumContentsLength(22)
        self.pause = button("&Pause", lambda: flow.pause(not flow.paused))
        self.start = button("Go &live", lambda: flow.go_live(*from_option(self._option())), "primary")
        self.stop = button("S&top", flow.stop)
        for widget in (self.source, self.pause, self.start, self.stop):
            self.view.controls.addWidget(widget)
        self.setLayout(column(self.view))

    def refresh(self) -> None:
        flow, link = self.flow, self.flow.link
        offer(self.source, marker_options(flow, "Cues of unseen classes", self._option()), self._option())
        self.source.setHidden(flow.busy)
        self.start.setHidden(flow.busy)
        self.stop.setVisible(flow.busy)
        self.stop.setEnabled(flow.phase is Phase.RUNNING)
        self.pause.setVisible(flow.presentation is not None and flow.phase is Phase.RUNNING)
        self.pause.setText("G&o on" if flow.paused else "&Pause")
        self.view.display(link.live if link else self.idle)
        self.view.status.setVisible(flow.busy)
        if not flow.busy and self.view.state.ranking is None:
            self.view.best.setText("Ready to go live")

    def way_on(self) -> tuple[str, str | None]:
        return "", None

    def _option(self) -> str:
        return self.chosen or to_option(self.flow.plan.outside, self.flow.plan.markers)
