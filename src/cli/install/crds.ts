import { renderCrds } from '../../install/generated.ts';

export function printCrds(): void {
  process.stdout.write(renderCrds());
}
