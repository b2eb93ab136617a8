// Shows what the daemon says, and sends it what the player changes.

import { $, showPickers, showTakes } from "./pickers.js";
import { NOTES, Roll } from "./roll.js";

const NAMES = ["C", "C♯", "D", "D♯", "E", "F", "F♯", "G", "G♯", "A", "A♯", "B"];
const QUIET_DB = -56;
const roll = new Roll($("roll"), $("keys"));
const fields = document.querySelectorAll("fieldset [name]");
let socket, state, notice, editing;
let devices = { input: [], midi: {} };
let takesAreStale = true;
let loudAt = 0;
let clippedAt = -Infinity;

const ask = (request) => socket.readyState === WebSocket.OPEN && socket.send(JSON.stringify(request));
const fetched = (path, use) => fetch(path).then((response) => response.json()).then(use).catch(() => {});

function showBanner() {
  let [text, calm] = notice?.until > performance.now() ? [notice.text, notice.calm] : ["", false];
  if (!state) {
    [text, calm] = ["pianobridge is not running. Start it again with: pianobridge run --panel", false];
  } else if (state.troubles.length) {
    [text, calm] = [state.troubles.join(" "), false];
  } else if (state.calibrating !== null) {
    calm = true;
    text = state.calibrating > 25 ? "Play the A above middle C three times."
      : state.calibrating > 0 ? `Now play anything, from your softest to your loudest: ${state.calibrating} s.`
      : "Working it out.";
  } else if (state.muted && !text) {
    text = "Muted: nothing is sent, and the take goes on.";
  }
  if ($("banner").textContent !== text) $("banner").textContent = text;
  $("banner").hidden = !text;
  $("banner").classList.toggle("calm", calm);
  document.body.classList.toggle("offline", !state);
}

function showState() {
  const { settings, source, port, delay, muted, velocities, calibrating } = state;
  $("route").textContent = source ? `${source}  →  ${port ?? "no MIDI port"}` : "Connecting";
  $("mute").setAttribute("aria-pressed", muted);
  $("delay").textContent = delay ? `${settings.mode === "live" ? "≈ " : ""}${delay} ms` : "–";
  $("tuning-reading").textContent = `${settings.tuning} Hz`;
  $("calibrate").textContent = calibrating === null ? "Calibrate" : "Cancel calibration";
  $("curve").setAttribute("points", velocities.map((sent, played) => `${played},${128 - sent}`).join(" "));
  for (const field of fields) {
    if (field !== editing) field.value = settings[field.name] ?? "";
  }
  showPickers(state, devices);
  showPedal();
}

function showPedal() {
  $("pedal-reading").textContent = state.settings.pedal === "ring" ? "in notes" : roll.pedalDown ? "down" : "up";
}

function showMeter({ level, load, dropouts }) {
  const now = performance.now();
  if (level > QUIET_DB) loudAt = now;
  if (level > -0.1) clippedAt = now;
  $("meter").firstElementChild.style.width = `${Math.min(100, Math.max(0, -level / 0.8))}%`;
  $("meter").setAttribute("aria-valuenow", Math.round(level));
  $("level-word").textContent = now - clippedAt < 3000 ? "clipping" : now - loudAt > 5000 ? "too quiet" : "";
  $("load").textContent = `${Math.round(100 * load)}%`;
  $("dropouts").textContent = dropouts;
}

function receive(message) {
  if (message.state) {
    state = message.state;
    showState();
  } else if (message.events) {
    message.events.forEach((event) => roll.add(event));
    takesAreStale = true;
    if (state) showPedal();
  } else if (message.meter) {
    showMeter(message.meter);
  } else {
    notice = { text: message.warning ?? message.done, calm: "done" in message, until: performance.now() + 10000 };
  }
  if (state) showBanner();
}

function rescan() {
  fetched("devices", (found) => {
    devices = found;
    if (state) showPickers(state, devices);
  });
}

function connect() {
  socket = new WebSocket(new URL("live", location.href).href.replace("http", "ws"));
  socket.onopen = () => {
    takesAreStale = true;
    rescan();
  };
  socket.onmessage = (event) => receive(JSON.parse(event.data));
  socket.onclose = () => {
    state = notice = null;
    roll.releaseAll();
    showBanner();
    setTimeout(connect, 700);
  };
}

// A take reaches the disk a moment after its notes, so look once more after the last of them.
let wasStale = false;
setInterval(() => {
  if (state && (takesAreStale || wasStale)) fetched("takes", showTakes);
  [wasStale, takesAreStale] = [takesAreStale, false];
}, 2000);

document.querySelector("[name=split]").append(
  ...NOTES.map((note) => new Option(NAMES[note % 12] + (Math.floor(note / 12) - 1), note)));
for (const field of fields) {
  const send = () => ask({ set: { [field.name]: field.value } });
  field.oninput = () => {
    editing = field;
    if (field.type === "range") send();
  };
  field.onchange = () => {
    editing = null;
    send();
  };
}
for (const id of ["input", "channels", "port"]) $(id).onchange = () => ask({ set: JSON.parse($(id).value) });
$("preset").onchange = () => ask({ preset: JSON.parse($("preset").value) });
$("save").onsubmit = (event) => {
  event.preventDefault();
  ask({ save: $("preset-name").value });
};
$("mute").onclick = () => ask({ mute: !state?.muted });
$("panic").onclick = () => ask({ panic: true });
$("calibrate").onclick = () => ask({ calibrate: state?.calibrating === null });
$("rescan").onclick = rescan;
document.onkeydown = (event) => {
  if (event.key === "Escape") $("panic").click();
  const typing = event.target.matches("input, select") || event.ctrlKey || event.metaKey;
  if (event.key.toLowerCase() === "m" && !typing) $("mute").click();
};
connect();
