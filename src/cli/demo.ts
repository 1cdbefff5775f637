export const demo = (): void => {};
