/** @file The entry point: what each control does. */

import { addressOf, here } from "./address.js";
import * as api from "./api.js";
import { byId, onPress, show } from "./dom.js";
import { isOpen } from "./jobs.js";
import { Monitor } from "./monitor.js";
import { listen } from "./pane.js";
import { proposalView, whyGone } from "./recommendations.js";
import { announce, render } from "./render.js";

const dialog = /** @type {HTMLDialogElement} */ (byId("dialog"));
const tokenInput = /** @type {HTMLInputElement} */ (byId("token"));

/** @type {Monitor} */
const monitor = new Monitor(() => {
  if (unanswered && monitor.failure === null) refuse(null);
  followProposal();
  render(monitor);
});

/** @type {{target: string, id: string, lastJob: number} | null} The recommendation that the dialog shows. */
let proposal = null;

/** Whether the banner says that the daemon could not be reached. */
let unanswered = false;

const SECOND_CLICK_MS = 1500;
let lastCancel = 0;

/** @type {(message: string | null, untilItAnswers?: boolean) => void} */
function refuse(message, untilItAnswers = false) {
  announce("refusal", message);
  unanswered = untilItAnswers;
}

/**
 * A recommendation can go away while its dialog is open. It then cannot be run, and the dialog says why.
 * @returns {void}
 */
function followProposal() {
  const { detail } = monitor;
  const confirm = byId("confirm");
  if (!dialog.open || !detail || confirm.ariaBusy === "true") return;
  const steps = detail.report.recommendations;
  const step = steps.find(({ id }) => id === proposal?.id);
  const gone = !step;
  if (step && proposal) show("proposal", ...proposalView(proposal.target, step, steps));
  const laterJobs = detail.jobs.filter((job) => job.recommendation === proposal?.id && job.id > proposal.lastJob);
  if (gone) announce("dialog-problem", whyGone(detail.report, laterJobs));
  else if (confirm.ariaDisabled === "true") announce("dialog-problem", null);
  confirm.ariaDisabled = `${gone}`;
}

/**
 * Sends a button's request, says why if it fails, and polls for its effect.
 * @type {(button: HTMLButtonElement, send: () => Promise<unknown>) => Promise<boolean>}
 */
async function perform(button, send) {
  refuse(null);
  button.ariaDisabled = "true";
  button.ariaBusy = "true";
  try {
    await send();
    if (dialog.contains(button)) dialog.close();
    return true;
  } catch (error) {
    if (!(error instanceof api.Failure)) throw error;
    const message =
      error.status === null ? `${error.message}, so the outcome is unknown.` : `Refused: ${error.message}.`;
    if (error.status === 401) dialog.close();
    if (dialog.open) announce("dialog-problem", message);
    else refuse(message, error.status === null);
    return false;
  } finally {
    button.ariaBusy = null;
    button.ariaDisabled = null;
    await monitor.poll();
  }
}

/** @returns {void} */
function startAfresh() {
  dialog.close();
  refuse(null);
  monitor.span = here().span ?? "1d";
  monitor.choose(here().target ?? null);
}

/** @returns {void} */
function followAddress() {
  const { target, span, incident } = here();
  if (target && target !== monitor.chosen) return startAfresh();
  if (!incident && (span ?? "1d") === monitor.span) window.scrollTo(0, 0);
  monitor.span = span ?? "1d";
  render(monitor);
  void monitor.poll();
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
  const ended = monitor.detail?.jobs.filter((job) => !isOpen(job)) ?? [];
  proposal = { target: monitor.chosen, id: step.id, lastJob: Math.max(0, ...ended.map(({ id }) => id)) };
  byId("confirm").ariaDisabled = null;
  show("proposal", ...proposalView(proposal.target, step, steps));
  announce("dialog-problem", null);
  dialog.showModal();
});

onPress("confirm", async (button) => {
  const confirmed = proposal;
  if (!confirmed || !(await perform(button, () => api.apply(confirmed.target, confirmed.id)))) return;
  byId("jobs-title").focus({ preventScroll: true });
  byId("jobs").scrollIntoView({ block: "nearest" });
});

onPress("dismiss", () => dialog.close());

onPress("jobs", (button) => {
  const { chosen } = monitor;
  const id = button.dataset.cancel;
  // Another job's button may have moved under the pointer since the last click.
  if (chosen === null || !id || Date.now() < lastCancel + SECOND_CLICK_MS) return;
  lastCancel = Date.now();
  byId("jobs-title").focus({ preventScroll: true }); // The button is about to go.
  void perform(button, () => api.cancel(chosen, id));
});

onPress("spans", ({ dataset: { span = "1d" } }) => {
  location.hash = addressOf({ target: monitor.chosen, span });
});

listen(() => render(monitor));

byId("accept").addEventListener("submit", (event) => {
  event.preventDefault();
  const { chosen } = monitor;
  const { statement } = here();
  /** @type {(id: string) => string} */
  const typed = (id) => /** @type {HTMLInputElement} */ (byId(id)).value;
  if (chosen === null || !statement) return;
  void perform(/** @type {HTMLButtonElement} */ (byId("accept-submit")), () =>
    api.accept(chosen, statement, typed("accept-reason"), typed("accept-until") || null),
  );
});

onPress("token-forget", () => {
  api.forgetToken();
  startAfresh();
});

byId("token-form").addEventListener("submit", async (event) => {
  event.preventDefault();
  const token = tokenInput.value.trim();
  if (!/^[ -~]+$/.test(token)) return announce("token-problem", "A token has only printable ASCII characters.");
  announce("token-problem", null);
  refuse(null);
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

startAfresh();
