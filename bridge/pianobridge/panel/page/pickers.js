// The lists of devices, ports, presets and takes. Names are only ever set as text.

export const $ = (id) => document.getElementById(id);

// Each choice is [label, value]. Rebuilding an unchanged list would close it under the pointer.
function fill(select, choices, chosen) {
  const options = choices.map(([label, value]) => new Option(label, JSON.stringify(value)));
  const summary = JSON.stringify(choices);
  if (select.dataset.summary !== summary) select.replaceChildren(...options);
  select.dataset.summary = summary;
  select.selectedIndex = Math.max(0, choices.findIndex(([, value]) => chosen(value)));
}

export function showPickers({ settings, source, device, api, port, preset, presets }, devices) {
  const inUse = (each) => each.name === source && each.host_api === settings.host_api;
  const current = devices.input.find(inUse);
  const inputs = devices.input.filter((each) => each === current || !each.name.startsWith("PortAudio"));
  fill($("input"), [
    ...(current ? [] : [[source ?? "Choose an input", {}]]), // a device that we hold may not be listed
    ...inputs.map(({ name, host_api }) => [`${name} (${host_api.split(" ")[0]})`, { input: name, host_api, input_channels: "" }]),
  ], (value) => value.input === current?.name && value.host_api === current?.host_api);

  const using = settings.input_channels?.join(",") ?? "";
  const numbers = Array.from({ length: Math.min(current?.channels ?? 2, 32) }, (_, i) => i + 1);
  const channels = new Set(["", ...numbers.map(String), ...numbers.filter((n) => n % 2 === 0).map((n) => `${n - 1},${n}`), using]);
  fill($("channels"), [...channels].map((text) => [text.replaceAll(",", " + ") || "First two", { input_channels: text }]),
    (value) => value.input_channels === using);
  $("input").disabled = $("channels").disabled = !device;

  const ports = Object.entries(devices.midi).flatMap(([midi_api, names]) => [
    ...(midi_api === "winmm" ? [] : [[`Our own port (${midi_api})`, { midi_api, port: "" }]]),
    ...names.map((name) => [name, { midi_api, port: name }]),
  ]);
  const sendingTo = (value) => value.midi_api === api && value.port === (settings.port || api === "winmm" ? port : "");
  fill($("port"), ports.some(([, value]) => sendingTo(value)) ? ports : [[port ?? "No port", {}], ...ports], sendingTo);

  fill($("preset"), [...(preset ? [] : [["None", null]]), ...presets.map((name) => [name, name])], (name) => name === preset);
}

export function showTakes(takes) {
  const summary = JSON.stringify(takes);
  if ($("takes").dataset.summary === summary || $("takes").contains(document.activeElement)) return;
  $("takes").dataset.summary = summary;
  $("takes").replaceChildren(...takes.map(({ about, files }) => {
    const item = document.createElement("li");
    for (const file of files) {
      const link = item.appendChild(document.createElement("a"));
      Object.assign(link, { textContent: file, download: file, href: `takes/${encodeURIComponent(file)}` });
      const type = file.endsWith(".mid") ? "audio/midi" : "audio/wav";
      link.ondragstart = (event) => event.dataTransfer.setData("DownloadURL", `${type}:${file}:${link.href}`);
      link.onclick = () => link.blur();
    }
    item.append(about);
    return item;
  }));
}
