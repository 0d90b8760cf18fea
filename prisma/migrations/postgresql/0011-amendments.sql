-- AlterTable
ALTER TABLE "Change" ADD COLUMN     "amenderId" TEXT COLLATE "C",
ADD COLUMN     "amendments" TEXT COLLATE "C";

-- AlterTable
ALTER TABLE "ChangePlace" ADD COLUMN     "former" BOOLEAN;

-- AlterTable
ALTER TABLE "EarlierRun" ADD COLUMN     "reason" TEXT COLLATE "C";

-- CreateIndex
CREATE INDEX "Change_amenderId_number_idx" ON "Change"("amenderId", "number");
