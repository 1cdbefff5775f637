// vCenter's SOAP messages as plain values. vCenter requires its elements in a fixed order, so the order
// of an object's keys matters.
import { DOMParser, onErrorStopParsing, XMLSerializer, type Element } from '@xmldom/xmldom';

const SOAP = 'http://schemas.xmlsoap.org/soap/envelope/';
const XSI = 'http://www.w3.org/2001/XMLSchema-instance';
const VIM = 'urn:vim25';
const ENVELOPE = `<s:Envelope xmlns:s="${SOAP}" xmlns:xsi="${XSI}" xmlns:xsd="http://www.w3.org/2001/XMLSchema"><s:Body/></s:Envelope>`;

/** Names a managed object, such as a VM or a task. */
export class Ref {
  readonly type: string;
  readonly id: string;

  constructor(type: string, id: string) {
    this.type = type;
    this.id = id;
  }
}

/** `$type` is the `xsi:type` of a polymorphic element, and `$text` the content of a simple one. */
export interface Struct {
  [element: string]: Value;
}
export type Value = string | number | boolean | Ref | Struct | Value[] | undefined;

const parse = (xml: string) =>
  new DOMParser({ onError: onErrorStopParsing }).parseFromString(xml, 'text/xml');

export function toEnvelope(name: string, content: Struct): string {
  const document = parse(ENVELOPE);
  const append = (parent: Element, tag: string, value: Value): void => {
    if (value === undefined) return;
    if (Array.isArray(value)) return value.forEach((item) => append(parent, tag, item));
    const element = document.createElementNS(VIM, tag);
    parent.appendChild(element);
    if (value instanceof Ref) {
      element.setAttribute('type', value.type);
      element.textContent = value.id;
    } else if (typeof value === 'object') {
      const { $type, $text, ...children } = value;
      if (typeof $type === 'string') element.setAttributeNS(XSI, 'xsi:type', $type);
      if (typeof $text === 'string') element.textContent = $text;
      for (const [child, each] of Object.entries(children)) append(element, child, each);
    } else {
      element.textContent = String(value);
    }
  };
  for (const body of document.getElementsByTagNameNS(SOAP, 'Body')) append(body, name, content);
  return new XMLSerializer().serializeToString(document);
}

/** The one element in the body: a request, a response or a `Fault`. Undefined if it is not SOAP. */
export function fromEnvelope(xml: string): { name: string; content: Struct } | undefined {
  try {
    const [element] = parse(xml).getElementsByTagNameNS(SOAP, 'Body')[0]?.children ?? [];
    return element && { name: nameOf(element), content: structOf(element) };
  } catch {
    return undefined;
  }
}

const nameOf = ({ localName, tagName }: Element): string => localName ?? tagName;

function valueOf(element: Element): Value {
  const [type, refType] = [element.getAttributeNS(XSI, 'type'), element.getAttribute('type')];
  const text = element.textContent ?? '';
  if (type?.startsWith('ArrayOf')) return [...element.children].map(valueOf);
  if (element.children.length > 0) return structOf(element);
  if (refType) return new Ref(refType, text);
  // The types of structures start with a capital letter. Simple types look like `xsd:string`.
  const isEmptyStruct = !text && type !== null && /^[A-Z]/.test(type);
  return isEmptyStruct ? { $type: type } : text;
}

/** An element that repeats becomes a list. */
function structOf(element: Element): Struct {
  const groups = Map.groupBy(element.children, nameOf);
  const entries = [...groups].map(([name, children]): [string, Value] => {
    const values = children.map(valueOf);
    return [name, values.length === 1 ? values[0] : values];
  });
  const type = element.getAttributeNS(XSI, 'type');
  return { ...(type && { $type: type }), ...Object.fromEntries(entries) };
}
