-- AlterTable
ALTER TABLE "Stack" ADD COLUMN "health" TEXT;
ALTER TABLE "Stack" ADD COLUMN "healthDueAt" DATETIME;
ALTER TABLE "Stack" ADD COLUMN "told" TEXT;

-- CreateIndex
CREATE INDEX "Stack_healthDueAt_idx" ON "Stack"("healthDueAt");
