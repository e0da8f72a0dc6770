/** @file The entry point: what each control does. */

import * as api from "./api.js";
import { byId, onPress, show } from "./dom.js";
import { Monitor } from "./monitor.js";
import { proposalView } from "./recommendations.js";
import { announce, render } from "./render.js";

const dialog = /** @type {HTMLDialogElement} */ (byId("dialog"));
const tokenInput = /** @type {HTMLInputElement} */ (byId("token"));

/** @type {Monitor} */
const monitor = new Monitor(() => render(monitor));

/** @type {{target: string, id: string} | null} What the dialog shows, whatever later polls bring. */
let proposal = null;

/**
 * Sends a button's request, says why if it fails, and polls for its effect.
 * @type {(button: HTMLButtonElement, send: () => Promise<unknown>) => Promise<boolean>}
 */
async function perform(button, send) {
  announce("refusal", null);
  button.ariaDisabled = "true";
  try {
    await send();
    return true;
  } catch (error) {
    if (!(error instanceof api.Failure)) throw error;
    const message =
      error.status === null ? `${error.message}, so the outcome is unknown.` : `Refused: ${error.message}.`;
    if (error.status === 401) dialog.close();
    else announce(dialog.open ? "dialog-problem" : "refusal", message);
    return false;
  } finally {
    await monitor.poll();
    button.ariaDisabled = null;
  }
}

/** @returns {void} */
function followAddress() {
  dialog.close();
  announce("refusal", null);
  monitor.choose(new URLSearchParams(location.hash.slice(1)).get("target"));
}

onPress("targets", ({ dataset: { target = "" } }) => {
  location.hash = `${new URLSearchParams({ target })}`;
});

onPress("check", async (button) => {
  const { chosen } = monitor;
  if (chosen === null) return;
  show("check", "Checking…");
  await perform(button, () => api.checkNow(chosen));
  show("check", "Check now");
});

onPress("recommendations", ({ dataset }) => {
  const steps = monitor.detail?.report.recommendations ?? [];
  const step = steps.find(({ id }) => id === dataset.id);
  if (!step || monitor.chosen === null) return;
  proposal = { target: monitor.chosen, id: step.id };
  show("proposal", ...proposalView(proposal.target, step, steps));
  announce("dialog-problem", null);
  dialog.showModal();
});

onPress("confirm", async (button) => {
  const confirmed = proposal;
  if (!confirmed || !(await perform(button, () => api.apply(confirmed.target, confirmed.id)))) return;
  if (confirmed !== proposal) return;
  dialog.close();
  byId("jobs-title").focus({ preventScroll: true });
  byId("jobs").scrollIntoView({ block: "nearest" });
});

onPress("dismiss", () => dialog.close());

onPress("jobs", (button) => {
  const { chosen } = monitor;
  const id = button.dataset.cancel;
  if (chosen !== null && id) void perform(button, () => api.cancel(chosen, id));
});

onPress("token-forget", () => {
  api.forgetToken();
  followAddress();
});

byId("token-form").addEventListener("submit", async (event) => {
  event.preventDefault();
  const token = tokenInput.value.trim();
  if (!/^[ -~]+$/.test(token)) return announce("token-problem", "A token has only printable ASCII characters.");
  announce("token-problem", null);
  api.keepToken(token);
  tokenInput.value = "";
  await monitor.poll();
  if (monitor.failure?.status === 401) announce("token-problem", "The daemon did not accept that token.");
  else byId("name").focus();
});

// The fragment names the target, so the link must not replace it.
byId("skip").addEventListener("click", (event) => {
  event.preventDefault();
  byId("name").focus();
});

byId("filter").addEventListener("input", () => render(monitor));
window.addEventListener("hashchange", followAddress);
// Browsers slow the timers of a hidden tab.
document.addEventListener("visibilitychange", () => document.hidden || monitor.poll());

followAddress();
