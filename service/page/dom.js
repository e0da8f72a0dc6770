/** @file Builds nodes, and updates the document in place. Strings only ever become text nodes or attribute values. */

/** @typedef {Node | string | null | false} Child Null and false are left out. */
/** @typedef {Record<string, string | number | null>} Attributes Null ones are left out. */

/** @type {(children: Child[]) => (Node | string)[]} */
const present = (children) => children.filter((child) => child !== null && child !== false);

/** @type {(element: Element, attributes: Attributes, children: Child[]) => Element} */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) if (value !== null) element.setAttribute(name, `${value}`);
  element.append(...present(children));
  return element;
}

/** @type {(tag: string, attributes?: Attributes, ...children: Child[]) => Element} */
export const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

/** @type {(tag: string, attributes: Attributes, ...children: Child[]) => Element} */
export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @type {(id: string) => HTMLElement} */
export function byId(id) {
  const element = document.getElementById(id);
  if (!element) throw new Error(`the page has no #${id}`);
  return element;
}

/** @type {(node: Node) => string} */
const identity = (node) => `${node.nodeName} ${node instanceof Element ? node.getAttribute("data-key") : ""}`;

/** @type {(live: Node, wanted: Node) => void} */
function patch(live, wanted) {
  if (live.isEqualNode(wanted)) return;
  if (!(live instanceof Element && wanted instanceof Element)) {
    live.nodeValue = wanted.nodeValue;
    return;
  }
  for (const { name } of [...live.attributes]) if (!wanted.hasAttribute(name)) live.removeAttribute(name);
  for (const { name, value } of wanted.attributes) live.setAttribute(name, value);
  patchChildren(live, [...wanted.childNodes]);
}

/** @type {(parent: Element, wanted: Node[]) => void} */
function patchChildren(parent, wanted) {
  const spare = Map.groupBy(parent.childNodes, identity);
  const nodes = wanted.map((node) => {
    const live = spare.get(identity(node))?.shift();
    if (live) patch(live, node);
    return live ?? node;
  });
  for (const node of [...spare.values()].flat()) node.remove();
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/**
 * Gives an element these children, reusing its nodes so that focus, selection and scrolling survive a poll.
 * A node with `data-key` is reused only for the same key, so a focused button never comes to mean something else.
 * @type {(id: string, ...children: Child[]) => void}
 */
export function show(id, ...children) {
  const focused = document.activeElement;
  patchChildren(byId(id), [...html("div", {}, ...children).childNodes]);
  // Moving a node blurs it.
  if (focused instanceof HTMLElement && focused !== document.activeElement) focused.focus({ preventScroll: true });
}

/**
 * Handles clicks on the buttons in an element, or on the element itself if it is one.
 * Buttons are disabled by `aria-disabled`, which unlike `disabled` lets them keep the focus.
 * @type {(id: string, handle: (button: HTMLButtonElement) => void) => void}
 */
export function onPress(id, handle) {
  byId(id).addEventListener("click", ({ target }) => {
    const button = target instanceof Element ? target.closest("button") : null;
    if (button && button.ariaDisabled !== "true") handle(button);
  });
}
