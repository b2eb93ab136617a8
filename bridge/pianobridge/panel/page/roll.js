// The keyboard, and above it the last seconds of playing, which rise away from the keys.

const SECONDS = 5;
export const NOTES = Array.from({ length: 88 }, (_, i) => 21 + i);
const isBlack = (note) => [1, 3, 6, 8, 10].includes(note % 12);
const colour = (velocity) => `hsl(${150 + 1.9 * velocity} 62% 64%)`;

// A key's left edge and width, as shares of the keyboard.
function place(note) {
  const whitesBelow = NOTES.filter((other) => other < note && !isBlack(other)).length;
  return isBlack(note) ? [(whitesBelow - 0.32) / 52, 0.64 / 52] : [whitesBelow / 52, 1 / 52];
}

export class Roll {
  #keys = new Map();
  #bars = [];

  constructor(canvas, keyboard) {
    for (const note of NOTES) {
      const element = keyboard.appendChild(document.createElement("i"));
      const [left, width] = place(note);
      element.dataset.note = note;
      element.classList.toggle("black", isBlack(note));
      Object.assign(element.style, { left: `${100 * left}%`, width: `${100 * width}%` });
      this.#keys.set(note, { element, left, width });
    }
    const frame = () => {
      this.#draw(canvas);
      setTimeout(() => requestAnimationFrame(frame), 25); // half the screen's rate spares the DAW
    };
    frame();
  }

  get pedalDown() {
    return this.#bars.some((bar) => !bar.note && !bar.end);
  }

  add({ type, note, velocity, down, channel }) {
    this.#end((bar) => type === "gap" || (bar.note === note && bar.channel === channel));
    if (type === "note_on" || down) {
      this.#bars.push({ note, velocity, channel, start: performance.now() });
      this.#light(note, colour(velocity));
    }
  }

  releaseAll() {
    this.#end(() => true);
  }

  #end(matches) {
    const now = performance.now();
    for (const bar of this.#bars.filter((bar) => !bar.end && matches(bar))) {
      bar.end = now;
      this.#light(bar.note, "");
    }
    this.#bars = this.#bars.filter((bar) => !(now - bar.end > 1000 * SECONDS));
  }

  #light(note, shade) {
    const element = this.#keys.get(note)?.element;
    element?.style.setProperty("--lit", shade);
    element?.classList.toggle("down", Boolean(shade));
  }

  #draw(canvas) {
    const width = (canvas.width = canvas.clientWidth * devicePixelRatio);
    const height = (canvas.height = canvas.clientHeight * devicePixelRatio);
    const pen = canvas.getContext("2d");
    const now = performance.now();
    const heightAt = (time) => height * (1 - (now - time) / 1000 / SECONDS);
    pen.fillStyle = "#ffffff12";
    for (const [note, key] of this.#keys) {
      if (note % 12 === 0) pen.fillRect(Math.round(key.left * width) - 1, 0, 1, height);
    }
    for (const bar of this.#bars) {
      const key = bar.note ? this.#keys.get(bar.note) : { left: 0, width: 1 };
      if (!key) continue; // transposed off the keyboard
      const top = heightAt(bar.start);
      pen.fillStyle = bar.note ? colour(bar.velocity) : "#ffffff0d";
      pen.beginPath();
      pen.roundRect(key.left * width, top, key.width * width - 1, Math.max(3, heightAt(bar.end ?? now) - top - 1), 3);
      pen.fill();
    }
  }
}
