import { useCallback, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useVisible } from "../api/hooks";
import type { Pager } from "./pager";

const NEAR_PIXELS = 800;

const rowsIn = (pane: HTMLElement) => [...pane.querySelectorAll<HTMLElement>(".log-row")];
const offsetOf = (row: HTMLElement | undefined) => Number(row?.dataset.offset ?? 0);
const spaceBelow = (pane: HTMLElement) => pane.scrollHeight - pane.scrollTop - pane.clientHeight;

// The footer below the pane, and the least that is worth calling a log.
const FOOTER_PIXELS = 56;
const LEAST_PIXELS = 240;

/** Ends the pane at the window's edge. Where that leaves too little, the page has to scroll. */
function fitToWindow(pane: HTMLElement): void {
  const room = innerHeight - (pane.getBoundingClientRect().top + scrollY) - FOOTER_PIXELS;
  pane.style.maxHeight = `${room >= LEAST_PIXELS ? room : Math.max(LEAST_PIXELS, innerHeight / 2)}px`;
}

function bringIntoWindow(pane: HTMLElement): void {
  const below = pane.getBoundingClientRect().bottom - innerHeight;
  if (below > 0) scrollBy(0, below + FOOTER_PIXELS);
}

/**
 * Ties a scrolling pane to a pager: reads on near either edge, keeps the reader's row in place while rows come and go
 * around it, and stays at the bottom while following. `position` is the offset of the first row in sight.
 */
export function useLogScroll(pager: Pager) {
  const pane = useRef<HTMLDivElement>(null);
  const [position, setPosition] = useState(0);
  const [following, setFollowing] = useState(false);
  const last = useRef<{
    target?: Pager["target"];
    row?: HTMLElement;
    rowTop: number;
    scrollTop: number;
    height?: number;
  }>({ rowTop: 0, scrollTop: 0 });
  const visible = useVisible();

  const setFollow = useCallback(
    (follow: boolean) => {
      pager.following = follow;
      setFollowing(follow);
    },
    [pager],
  );

  const settle = (element: HTMLElement, follow: boolean) => {
    const row = rowsIn(element).find((one) => one.offsetTop + one.offsetHeight > element.scrollTop);
    last.current = {
      target: pager.target,
      row,
      rowTop: row?.offsetTop ?? 0,
      scrollTop: element.scrollTop,
      height: element.offsetHeight,
    };
    setPosition(offsetOf(row));
    setFollow(follow);
    // A pane with nothing to scroll would give the reader no way to ask for earlier rows.
    const nearTop = follow ? element.scrollTop === 0 : element.scrollTop < NEAR_PIXELS;
    if (!visible) pager.rest();
    else if (nearTop && pager.start > 0) pager.readBefore();
    else if (spaceBelow(element) < NEAR_PIXELS) pager.readAfter();
  };

  const onScroll = () => {
    const element = pane.current;
    if (!element || element.scrollTop === last.current.scrollTop) return;
    const atEnd = spaceBelow(element) < 4 && pager.end >= (pager.extent?.size ?? 0);
    settle(element, atEnd || (following && element.scrollTop > last.current.scrollTop));
  };

  useLayoutEffect(() => {
    const element = pane.current;
    const { target } = pager;
    if (!element || !target) return;
    const moved = target !== last.current.target;
    const follow = moved ? target.atEnd : following;
    const height = element.offsetHeight;
    fitToWindow(element);
    if (follow) {
      element.scrollTop = element.scrollHeight;
      if (moved || height !== last.current.height) bringIntoWindow(element);
    } else if (moved) {
      const row = rowsIn(element).findLast((one) => offsetOf(one) <= target.offset);
      element.scrollTop = (row?.offsetTop ?? 0) - (target.marked ? element.clientHeight / 3 : 0);
      if (target.marked) bringIntoWindow(element);
    } else if (last.current.row?.isConnected) {
      element.scrollTop = last.current.scrollTop + last.current.row.offsetTop - last.current.rowTop;
    }
    settle(element, follow);
    // eslint-disable-next-line hooks/exhaustive-deps -- it must run when the rows change, and at no other drawing
  }, [pager.rows, visible]);

  useLayoutEffect(() => {
    const refit = () => {
      if (!pane.current) return;
      fitToWindow(pane.current);
      if (pager.following) pane.current.scrollTop = pane.current.scrollHeight;
    };
    // What stands above the log changes too, as when a job fails.
    const observer = new ResizeObserver(() => requestAnimationFrame(refit));
    observer.observe(document.body);
    addEventListener("resize", refit);
    return () => {
      observer.disconnect();
      removeEventListener("resize", refit);
    };
  }, [pager]);

  const stopFollowing = useCallback(() => setFollow(false), [setFollow]);
  return { pane, position, following, onScroll, stopFollowing };
}
