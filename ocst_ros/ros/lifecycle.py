"""The transitions of a managed node, as four calls."""

from collections.abc import Callable
from functools import partial
from typing import Any

from lifecycle_msgs.srv import ChangeState
from rclpy.lifecycle import LifecycleNode, LifecycleState, ManagedEntity, TransitionCallbackReturn

from ocst_ros.stream.health import ACTIVE

Step = Callable[[], None]


class Lifecycle(ManagedEntity):
    """`state` is the label of the node's primary state. `deactivate` and `clean_up` must be safe in any state."""

    def __init__(self, node: LifecycleNode, configure: Step, activate: Step, deactivate: Step, clean_up: Step) -> None:
        self.state = "unconfigured"
        self._configure, self._activate, self._deactivate, self._clean_up = configure, activate, deactivate, clean_up
        node.add_managed_entity(self)
        for service in node.services:
            if service.srv_type is ChangeState:
                service.callback = partial(_change_state, service.callback)

    def on_configure(self, _: LifecycleState) -> TransitionCallbackReturn:
        return self._enter("inactive", self._configure)

    def on_activate(self, _: LifecycleState) -> TransitionCallbackReturn:
        return self._enter(ACTIVE, self._activate)

    def on_deactivate(self, _: LifecycleState) -> TransitionCallbackReturn:
        return self._enter("inactive", self._deactivate)

    def on_cleanup(self, _: LifecycleState) -> TransitionCallbackReturn:
        return self._enter("unconfigured", self._clean_up)

    def on_error(self, _: LifecycleState) -> TransitionCallbackReturn:
        return self._enter("unconfigured", self._deactivate, self._clean_up)

    def on_shutdown(self, _: LifecycleState) -> TransitionCallbackReturn:
        return self._enter("finalized", self._deactivate, self._clean_up)

    def _enter(self, state: str, *steps: Step) -> TransitionCallbackReturn:
        for step in steps:
            step()
        self.state = state
        return TransitionCallbackReturn.SUCCESS


def _change_state(change: Callable[[Any, Any], Any], request: Any, response: Any) -> Any:
    """In older releases, rclpy lets the error of an impossible transition end the process."""
    try:
        return change(request, response)
    except RuntimeError:
        return ChangeState.Response(success=False)
