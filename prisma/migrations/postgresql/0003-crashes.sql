-- AlterTable
ALTER TABLE "Change" ADD COLUMN     "crashes" INTEGER NOT NULL DEFAULT 0;
