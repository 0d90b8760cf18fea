-- AlterTable
ALTER TABLE "Change" ADD COLUMN "amenderId" TEXT;
ALTER TABLE "Change" ADD COLUMN "amendments" TEXT;

-- AlterTable
ALTER TABLE "ChangePlace" ADD COLUMN "former" BOOLEAN;

-- AlterTable
ALTER TABLE "EarlierRun" ADD COLUMN "reason" TEXT;

-- CreateIndex
CREATE INDEX "Change_amenderId_number_idx" ON "Change"("amenderId", "number");
