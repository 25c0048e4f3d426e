// What ralph-box runs in a page, in an isolated world.

const maxText = 200_000;
const fields = 'input:not([type=button], [type=submit], [type=reset], [type=image]), textarea, select, [contenteditable]:not([contenteditable=false])';
const roles = ['button', 'link', 'tab', 'menuitem', 'option', 'checkbox', 'radio', 'switch', 'combobox'];
const controls = `a[href], button, input, summary, ${fields}, ${roles.map(role => `[role=${role}]`)}`;

const fold = s => (s ?? '').replace(/\s+/g, ' ').trim().toLowerCase();

// children are those that are drawn, through shadow roots and slots.
function children(node) {
  const assigned = node.localName === 'slot' ? node.assignedNodes() : [];
  if (assigned.length) return assigned;
  if (node.localName === 'details' && !node.open) return node.querySelectorAll(':scope > summary');
  return (node.shadowRoot ?? node).childNodes;
}

function* elements(node) {
  for (const child of children(node)) {
    if (child.nodeType !== Node.ELEMENT_NODE) continue;
    yield child;
    yield* elements(child);
  }
}

const onPage = box => box.width > 1 && box.height > 1 && box.right + scrollX > 0 && box.bottom + scrollY > 0;
const visible = e => e.checkVisibility({ opacityProperty: true, visibilityProperty: true }) && onPage(e.getBoundingClientRect());

// textOf is stricter than innerText, which has what is transparent, clipped away or off the page.
function textOf(element) {
  const style = getComputedStyle(element);
  if (style.display === 'none' || style.opacity === '0' || style.contentVisibility === 'hidden') return '';
  if (element.localName === 'br') return '\n';
  const box = element.getBoundingClientRect();
  const clips = style.overflow !== 'visible' && style.display !== 'contents' && !element.matches('html, body');
  if (clips && (box.width <= 1 || box.height <= 1)) return '';

  const drawn = style.visibility === 'visible' && (style.color !== 'rgba(0, 0, 0, 0)' || style.backgroundClip === 'text');
  if (element.localName === 'select') return drawn ? ` ${[...element.selectedOptions].map(o => o.label).join(', ')} ` : '';
  if (element.matches('input[type=submit], input[type=button], input[type=reset]')) return drawn ? ` ${element.value} ` : '';
  let text = '';
  for (const child of children(element)) {
    if (text.length > maxText) break;
    if (child.nodeType === Node.ELEMENT_NODE) text += textOf(child);
    if (child.nodeType !== Node.TEXT_NODE || !drawn) continue;
    const range = new Range();
    range.selectNodeContents(child);
    if (child.data.trim() && !onPage(range.getBoundingClientRect())) continue;
    text += style.whiteSpaceCollapse === 'collapse' ? child.data.replace(/\s+/g, ' ') : child.data;
  }
  if (style.display === 'inline' || style.display === 'contents') return text;
  return /^(inline|table-cell)/.test(style.display) ? ` ${text} ` : `\n${text}\n`;
}

function readPage() {
  const root = document.documentElement;
  const text = root ? textOf(root).slice(0, maxText) : '';
  return {
    title: document.title.slice(0, 1000),
    text: text.split('\n').map(line => line.replace(/\s+/g, ' ').trim()).filter(Boolean).join('\n'),
    height: root?.scrollHeight ?? 0,
    fading: document.getAnimations().some(a => a.playState === 'running' && a.effect?.getComputedTiming().endTime <= 1000),
  };
}

// clickTarget is where a person would click: a styled checkbox is often hidden behind its label.
const clickTarget = e => [e, ...(e.labels ?? [])].find(visible);

function namesOf(e) {
  const labelledBy = (e.getAttribute('aria-labelledby') ?? '').split(/\s+/).map(id => e.getRootNode().getElementById(id)?.textContent);
  return [
    labelledBy.join(' '),
    ...['aria-label', 'placeholder', 'title', 'alt'].map(name => e.getAttribute(name)),
    ...[...(e.labels ?? [])].flatMap(label => [textOf(label), label.firstChild?.textContent]),
    ...(e.matches(fields) ? [] : [textOf(e)]),
    ...(e.matches(controls) ? [...e.querySelectorAll('img[alt]')].map(image => image.alt) : []),
  ].map(fold).filter(Boolean);
}

// find prefers a whole name to some of its words, a control to mere text, and then the closest fit.
function find(name, fill) {
  const wanted = fold(name);
  const words = new RegExp(`(?<![a-z0-9])${wanted.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')}(?![a-z0-9])`);
  const usable = [...elements(document)].filter(e => (!fill || e.matches(fields)) && clickTarget(e));
  let best, bestRank = Infinity;
  for (const e of wanted ? usable : []) {
    for (const n of namesOf(e).filter(n => words.test(n))) {
      const kind = !e.matches(controls) ? 2 : !fill && e.matches(fields) ? 1 : 0;
      const rank = ((n === wanted ? 0 : 3) + kind) * 1e9 + n.length;
      if (rank < bestRank || (rank === bestRank && best.contains(e))) [best, bestRank] = [e, rank];
    }
  }
  try {
    return best ?? usable.find(e => e.matches(name));
  } catch {
    return undefined; // the name is not a valid selector either
  }
}

// locate finds an element, and says what is left for the mouse or the keyboard to do.
function locate({ name, fill, value }) {
  const e = find(name, fill);
  if (!e) return { absent: true, failure: `names no visible ${fill ? 'field' : 'element'} on the page` };
  const password = fill && e.type === 'password';
  if (e.matches(':disabled, [aria-disabled=true]')) return { password, failure: 'is disabled' };

  const target = clickTarget(e);
  target.scrollIntoView({ block: 'center', inline: 'center', behavior: 'instant' });
  const box = [...target.getClientRects()].find(onPage) ?? target.getBoundingClientRect();
  const x = box.left + box.width / 2, y = box.top + box.height / 2;
  const hits = target.getRootNode().elementFromPoint(x, y);
  const reaches = target.contains(hits) || hits?.closest('label')?.control === e || hits?.closest(controls)?.contains(target) ||
    target.getRootNode().host?.contains(hits);
  if (!reaches) return { password, failure: 'is covered by something else' };
  if (!fill) return { click: true, x, y };

  if (e.type === 'checkbox' || e.type === 'radio') {
    const on = !['', 'false', 'no', 'off', '0', 'unchecked'].includes(fold(value));
    return { click: e.checked !== on, x, y };
  }
  if (e.readOnly || e.type === 'file') return { password, failure: 'cannot be typed in' };
  e.focus();
  if (e.localName === 'select') {
    const options = [...e.options].filter(o => !o.disabled);
    const option = options.find(o => fold(o.label) === fold(value)) ?? options.find(o => o.value === value) ??
      options.find(o => fold(o.label).includes(fold(value)));
    return option ? pick(e, option.value) : { absent: true, failure: `has no option ${JSON.stringify(value)}` };
  }
  if (['date', 'time', 'datetime-local', 'month', 'week', 'color', 'range'].includes(e.type)) return pick(e, value);
  if (e.select) e.select(); else getSelection().selectAllChildren(e);
  return { type: true, password };
}

// pick stands in for the browser's own pickers, which input events do not reach.
function pick(e, value) {
  const before = e.value;
  e.value = value;
  if (value && !e.value) {
    e.value = before;
    return { failure: `does not take ${JSON.stringify(value)}; a date is written as 2030-12-31 and a time as 23:59` };
  }
  for (const type of ['input', 'change']) e.dispatchEvent(new Event(type, { bubbles: true, composed: true }));
  return {};
}

function readStorage() {
  return Array.from({ length: localStorage.length }, (_, i) => [localStorage.key(i), localStorage.getItem(localStorage.key(i))]);
}

function writeStorage(entries) {
  for (const [key, value] of entries) localStorage.setItem(key, value);
  return true;
}
