/** How many items two texts or lists start with alike, and how many of the rest they end with alike. */
export function commonEnds<Item>(a: ArrayLike<Item>, b: ArrayLike<Item>): { prefix: number; suffix: number } {
  const shorter = Math.min(a.length, b.length);
  let prefix = 0;
  while (prefix < shorter && a[prefix] === b[prefix]) prefix++;
  let suffix = 0;
  while (suffix < shorter - prefix && a[a.length - 1 - suffix] === b[b.length - 1 - suffix]) suffix++;
  return { prefix, suffix };
}
