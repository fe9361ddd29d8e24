"""`--pick`: a window in which to drag a box. It uses Tk, which comes with Python; a headless OpenCV has no windows."""

import time
from typing import Any

import cv2
import numpy as np

from ocst_ros.box import MIN_SIDE, Box

TITLE = "ocst: drag a box around the target; Esc cancels"
_MOST_OF_SCREEN = 0.9


def pick_box(bgr: np.ndarray) -> Box:
    """In whole pixels of the image. Raises ValueError if there can be no window, or if the user closes it."""
    try:
        import tkinter
    except ImportError:
        raise ValueError("--pick needs Tk: install python3-tk, or give --box or --point") from None
    try:
        window = tkinter.Tk()
    except tkinter.TclError as error:
        raise ValueError(f"--pick cannot open a window: {error}; give --box or --point") from None
    try:
        picker = _Picker(window, bgr)
        while not (picker.box or picker.is_cancelled):  # Tk's own loop would not hear Ctrl-C.
            window.update()
            time.sleep(0.01)
    finally:
        window.destroy()
    if picker.box is None:
        raise ValueError("no box was picked")
    return picker.box


class _Picker:
    def __init__(self, window: Any, bgr: np.ndarray) -> None:
        import tkinter

        self.box: Box | None = None
        self.is_cancelled = False
        self._size = bgr.shape[1::-1]
        screen = np.array([window.winfo_screenwidth(), window.winfo_screenheight()])
        scale = min(1, *(_MOST_OF_SCREEN * screen / self._size))
        width, height = self._shown_size = [max(1, round(side * scale)) for side in self._size]
        shown = cv2.resize(bgr, (width, height), interpolation=cv2.INTER_AREA)
        self._image = tkinter.PhotoImage(master=window, data=cv2.imencode(".ppm", shown)[1].tobytes())

        self._canvas = tkinter.Canvas(window, width=width, height=height, highlightthickness=0, cursor="crosshair")
        self._canvas.create_image(0, 0, image=self._image, anchor="nw")
        self._outline = self._canvas.create_rectangle(-9, -9, -9, -9, outline="#00e650", width=2)
        self._corner: tuple[int, int] | None = None
        self._canvas.bind("<ButtonPress-1>", self._press)
        self._canvas.bind("<B1-Motion>", self._drag)
        self._canvas.bind("<ButtonRelease-1>", self._release)
        self._canvas.pack()
        window.title(TITLE)
        window.resizable(False, False)
        window.bind("<Escape>", self._cancel)
        window.protocol("WM_DELETE_WINDOW", self._cancel)

    def _press(self, event: Any) -> None:
        self._corner = event.x, event.y

    def _drag(self, event: Any) -> None:
        if self._corner:
            self._canvas.coords(self._outline, *self._corner, event.x, event.y)

    def _release(self, event: Any) -> None:
        if self._corner:
            corners = np.rint(np.array([self._corner, (event.x, event.y)]) * self._size / self._shown_size)
            box = Box(*corners.min(axis=0).tolist(), *np.ptp(corners, axis=0).tolist()).clipped(*self._size)
            self.box = box if min(box.width, box.height) >= MIN_SIDE else None  # A stray click picks nothing.

    def _cancel(self, *_: object) -> None:
        self.is_cancelled = True
