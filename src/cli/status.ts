export const status = (): void => {};
